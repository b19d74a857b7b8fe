package io.cameliceberg.internal.format.cdc;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.LakeTest;
import org.junit.jupiter.api.Test;

class DebeziumUnsignedTest extends LakeTest {
    @Test
    void readsALongAsUnsignedIfTheEventNamesMySqlsType() {
        lake.write("iceberg:shop.t?operation=upsert&cdcFormat=debezium&keys=id&schemaEvolution=true", """
                {"schema": {"type": "struct", "fields": [{"field": "after", "type": "struct", "fields": [
                  {"field": "id", "type": "int64", "parameters": {"__debezium.source.column.type": "BIGINT UNSIGNED"}},
                  {"field": "n", "type": "int64", "parameters": {"__debezium.source.column.type": "BIGINT"}}]}]},
                 "payload": {"op": "c", "after": {"id": -1, "n": -1}}}""");

        assertThat(lake.schema("shop.t")).isEqualTo("id decimal(20,0) not null, n long");
        assertThat(lake.rows("shop.t")).containsExactly("{id=18446744073709551615, n=-1}");
    }
}
