package io.cameliceberg.internal.commit;

import static io.cameliceberg.internal.commit.Orders.assertFails;
import static io.cameliceberg.internal.commit.Orders.withColumn;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.table.TableVersion;
import io.cameliceberg.testing.Fault;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class SchemaChangeTest extends RestFixture {
    private static final Schema WITH_NOTE = withColumn(Orders.SCHEMA, 2, "note");

    static Stream<Fault> passingFaults() {
        return Stream.of(Fault.conflict(), Fault.dropBefore(), Fault.statusAfter(500));
    }

    @ParameterizedTest
    @MethodSource("passingFaults")
    void changesOnceThrough(Fault fault) {
        server.commits().next(fault);

        TableVersion changed = handle.changeSchema(created, WITH_NOTE);

        assertThat(changed.metadata().schema().asStruct()).isEqualTo(WITH_NOTE.asStruct());
        assertThat(table().schema().asStruct()).isEqualTo(WITH_NOTE.asStruct());
        assertThat(table().schemas()).hasSize(2);
    }

    @Test
    void yieldsToWriterThatTookTheSameFieldId() {
        table().updateSchema().addColumn("total", Types.LongType.get()).commit();

        TableVersion found = handle.changeSchema(created, WITH_NOTE);

        assertThat(found.metadata().schema().findColumnName(2)).isEqualTo("total");
        assertThat(table().schema().findField("note")).isNull();
        assertThat(events).isEmpty();
    }

    @Test
    void leavesTableThatWasCreatedAgainAlone() {
        server.catalog().dropTable(Orders.ID);
        server.catalog().createTable(Orders.ID, Orders.SCHEMA);

        TableVersion found = handle.changeSchema(created, WITH_NOTE);

        assertThat(found.metadata().uuid()).isEqualTo(table().uuid().toString());
        assertThat(table().schema().findField("note")).isNull();
    }

    @Test
    void reportsUnknownOutcomeAsRetryable() {
        server.commits().always(Fault.statusBefore(500));

        assertFails(ErrorCode.CATALOG_UNAVAILABLE, () -> handle.changeSchema(created, WITH_NOTE));
    }
}
