package io.cameliceberg.cdc;

import org.junit.jupiter.api.Test;

/** Routes from Camel's MySQL component, in this process. */
class MySqlRoutesTest extends MySqlLakeTest {
    @Test
    void mirrorsATableFromItsSnapshotAndItsLog() {
        createTable();
        lake.routes(routes -> routes.from(sourceWithFiles()).to(MIRROR));
        awaitMirror("t");

        database.run("insert into t values (2, '2'), (3, '3')", "update t set id = 4 where id = 2");
        awaitMirror("t");

        database.run("truncate t", "insert into t values (5, '5')");
        awaitMirror("t");
    }
}
