package io.cameliceberg.internal.schema;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.Warnings;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.generic.GenericRecordBuilder;
import org.junit.jupiter.api.Test;

/** Fields that can get no column: there are too many, or their names will not do. */
class ColumnLimitsTest extends LakeTest {
    @Test
    void rescuesTheFieldsPastMaxColumnsWithOneWarning() {
        String uri = EVOLVE + "&maxColumns=3";
        try (Warnings log = new Warnings()) {
            lake.write(uri, json("{'a':1,'b':2}"));
            lake.write(uri, json("{'a':3,'o':{'c':4,'d':5},'l':[{'e':6}]}"));
            lake.write(uri, json("{'a':7,'f':8}"));

            assertThat(log.containing("_rescued, such as"))
                    .singleElement()
                    .asString()
                    .contains("WARN", "o.d", "maxColumns");
        }
        assertThat(lake.schema("ns.t")).isEqualTo("a long, b long, o struct<c long>, _rescued string");
        assertThat(lake.rows("ns.t"))
                .containsExactlyInAnyOrder(
                        "{a=1, b=2}",
                        "{a=3, o={c=4}, _rescued={\"o.d\":5,\"l\":[{\"e\":6}]}}",
                        "{a=7, _rescued={\"f\":8}}");
    }

    @Test
    void rescuesTheFieldsOfASchemaPastMaxColumns() {
        var schema = SchemaBuilder.record("r")
                .fields()
                .requiredLong("a")
                .requiredLong("b")
                .endRecord();

        lake.write(
                EVOLVE + "&maxColumns=1",
                new GenericRecordBuilder(schema).set("a", 1L).set("b", 2L).build());

        assertThat(lake.rows("ns.t")).containsExactly("{a=1, _rescued={\"b\":2}}");
    }

    @Test
    void rescuesInATableThatIsAlreadyOverTheLimit() {
        lake.write(EVOLVE, json("{'a':1,'b':2}"));

        lake.write(EVOLVE + "&maxColumns=1", json("{'c':3}"));

        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{a=1, b=2}", "{_rescued={\"c\":3}}");
    }

    @Test
    void rescuesNamesThatNoColumnCanHave() {
        String longest = "n".repeat(1000);

        lake.write(
                EVOLVE + "&partitionSpec=bucket(2, id)",
                json("{'id':1,'':2,'a.b':3,'a':{'b':4},'" + longest + "':5,'" + longest + "n':6}"));
        lake.write(EVOLVE, json("{'id':2,'id_bucket':7}"));

        assertThat(lake.rows("ns.t"))
                .containsExactlyInAnyOrder(
                        "{id=1, a.b=3, " + longest + "=5, _rescued={\"\":2,\"a\":{\"b\":4},\"" + longest + "n\":6}}",
                        "{id=2, _rescued={\"id_bucket\":7}}");
    }

    @Test
    void refusesALongNameInAShortMessage() {
        String message =
                lake.refuse(CREATE, json("{'id':1,'" + "n".repeat(1 << 20) + "':2}"), ErrorCode.LIMIT_EXCEEDED);

        assertThat(message).contains("1000 characters", "unknownFields=rescue").hasSizeLessThan(500);
        assertThat(lake.exists("ns.t")).isFalse();
    }

    @Test
    void logsManyNewColumnsInAShortLine() {
        lake.write(EVOLVE, json("{'id':1}"));
        try (Warnings log = new Warnings()) {
            lake.write(
                    EVOLVE,
                    json(IntStream.range(0, 500)
                            .mapToObj(n -> "'field" + n + "':1")
                            .collect(Collectors.joining(",", "{", "}"))));

            assertThat(log.containing("field0 long"))
                    .singleElement()
                    .asString()
                    .contains("500 in all")
                    .hasSizeLessThan(500);
        }
    }
}
