package io.cameliceberg.internal.format.cdc;

import static io.cameliceberg.error.ErrorCode.TYPE_MISMATCH;
import static io.cameliceberg.testing.Lake.json;
import static io.cameliceberg.testing.Lake.succeeded;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.Tables;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.camel.Exchange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Columns that follow the schema of their source. */
class SourceTypeChangesTest extends LakeTest {
    private static final String OPERATION = "&operation=upsert&cdcFormat=debezium&keys=id";
    private static final String MIRROR = EVOLVE + OPERATION;

    /** An insert of {@code v}, given as its type and its value, such as {@code int32=7} or {@code 10,2=1.50}. */
    private static String event(int id, String typeAndValue) {
        String type = typeAndValue.substring(0, typeAndValue.indexOf('='));
        String value = typeAndValue.substring(type.length() + 1);
        String described;
        if (type.equals("numeric")) {
            described = "'name':'io.debezium.data.VariableScaleDecimal'";
            value = "{'scale':" + new BigDecimal(value).scale() + ",'value':" + unscaled(new BigDecimal(value)) + "}";
        } else if (type.contains(",")) {
            String[] digits = type.split(",", 2);
            described = "'name':'org.apache.kafka.connect.data.Decimal','parameters':{'scale':'" + digits[1]
                    + "','connect.decimal.precision':'" + digits[0] + "'}";
            value = unscaled(new BigDecimal(value).setScale(Integer.parseInt(digits[1])));
        } else if (type.equals("array")) {
            described = "'type':'array','items':{'type':'int32'}";
        } else {
            described = Character.isUpperCase(type.charAt(0))
                    ? "'name':'io.debezium.time." + type + "'"
                    : "'type':'" + type + "'";
        }
        return "{'schema':{'type':'struct','fields':[{'field':'after','type':'struct','fields':[{'field':'id','type':"
                + "'int32'},{'field':'v'," + described + "}]}]},'payload':{'op':'c','after':{'id':" + id + ",'v':"
                + value
                + "}}}";
    }

    private static String unscaled(BigDecimal number) {
        return "'" + Base64.getEncoder().encodeToString(number.unscaledValue().toByteArray()) + "'";
    }

    private String typeOfV(String table) {
        return lake.schema(table).replaceFirst(".*, v ", "");
    }

    private String valuesOfV(String table) {
        return Tables.records(lake.table(table)).stream()
                .sorted(Comparator.comparing(row -> ((Number) row.getField("id")).intValue()))
                .map(row -> row.getField("v") instanceof BigDecimal number
                        ? number.stripTrailingZeros()
                        : row.getField("v"))
                .map(Tables::show)
                .collect(Collectors.joining(" "));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            int32=41 string='B-17' int32=5                   | string         | 41 B-17 5
            int32=41 string='007'                            | string         | 41 007
            int32=41 string='42'                             | int            | 41 42
            int32=41 10,2=1.25 int32=2147483647              | decimal(12,2)  | 41 1.25 2147483647
            10,2=3.25 10,4=3.1416 10,2=99999999.99           | decimal(12,4)  | 3.25 3.1416 99999999.99
            38,2=3.25 38,4=3.1416                            | decimal(38,4)  | 3.25 3.1416
            int64=7 double=0.5 int64=8                       | double         | 7.0 0.5 8.0
            int64=9007199254740993 double=0.5                | string         | 9007199254740993 0.5
            double=0.5 30,20=0.12345678901234567891          | string         | 0.5 0.12345678901234567891
            boolean=true int16=2                             | string         | true 2
            int32=1 array=[2,3]                              | string         | 1 [2,3]
            array=[2,3] int32=1                              | string         | [2,3] 1
            Date=1 Timestamp=3600000 Date=2                  | timestamp      | 1970-01-02T00:00 1970-01-01T01:00 1970-01-03T00:00
            MicroTime=3600000000 MicroTime=-90000000000      | string         | 01:00:00 -25:00:00
            65,30=19.99 65,30=250000000                      | decimal(38,9)  | 19.99 250000000
            numeric=1 numeric=0.33333333333333333333         | decimal(38,20) | 1 0.33333333333333333333
            78,0=1 78,0=1e34                                 | decimal(38,3)  | 1 10000000000000000000000000000000000
            78,0=1e40                                        | string         | 10000000000000000000000000000000000000000
            """)
    void takesTheNarrowestTypeThatHoldsTheValues(String events, String type, String values) {
        String[] each = events.split(" ", -1);
        List<String> rows =
                IntStream.range(0, each.length).mapToObj(i -> event(i, each[i])).toList();

        rows.forEach(row -> lake.write(MIRROR, json(row)));
        // The first rows of a new table follow their source with no rewrite, and so with no schemaEvolution.
        lake.write(CREATE.replace("ns.t", "ns.once") + OPERATION, json(String.join("\n", rows)));

        for (String table : List.of("ns.t", "ns.once")) {
            assertThat(typeOfV(table)).as(table).isEqualTo(type);
            assertThat(valuesOfV(table)).as(table).isEqualTo(values);
        }
    }

    @Test
    void takesNoDecimalThatAnUncommittedNumberDoesNotFit() throws InterruptedException {
        String places = "0." + "3".repeat(30);
        lake.write(MIRROR, json(event(0, "65,30=1")));
        CompletableFuture<Exchange> waiting = lake.start(MIRROR + "&batchPeriod=1h", json(event(1, "65,30=250000000")));

        CompletableFuture<Exchange> finer = lake.start(MIRROR, json(event(2, "65,30=" + places)));
        lake.component.flush();

        succeeded(waiting.join());
        succeeded(finer.join());
        assertThat(typeOfV("ns.t")).isEqualTo("string");
        assertThat(Arrays.stream(valuesOfV("ns.t").split(" ", -1)).map(BigDecimal::new))
                .usingElementComparator(Comparator.naturalOrder())
                .containsExactly(BigDecimal.ONE, new BigDecimal(250_000_000), new BigDecimal(places));
    }

    @Test
    void retypesAKeyForItsSourceAndStillFindsItsRows() {
        String uri = MIRROR.replace("keys=id", "keys=v");
        lake.write(uri, json(event(0, "int32=7") + event(1, "int32=8")));

        lake.write(uri, json(event(2, "string='A-1'") + event(3, "string='7'")));

        assertThat(lake.rows("ns.t")).containsExactlyInAnyOrder("{id=1, v=8}", "{id=2, v=A-1}", "{id=3, v=7}");
        assertThat(lake.table("ns.t").schema().identifierFieldNames()).containsExactly("v");
    }

    @Test
    void keepsTheTypeForAValueThatBreaksItsOwnSchemaAndForAnOrderField() {
        lake.write(MIRROR, json(event(0, "int32=7")));

        lake.refuse(MIRROR, json(event(1, "int64='n/a'")), TYPE_MISMATCH);
        assertThat(lake.refuse(MIRROR + "&orderField=v", json(event(1, "string='x'")), TYPE_MISMATCH))
                .contains("orderField", "operation=alter");

        assertThat(typeOfV("ns.t")).isEqualTo("int");
    }

    @Test
    void followsAvroRecords() {
        Schema wide = LogicalTypes.decimal(65, 30).addToSchema(Schema.create(Schema.Type.BYTES));
        lake.write(EVOLVE, record(0, wide, new BigDecimal("19.99").setScale(30)));
        lake.write(EVOLVE, record(1, wide, new BigDecimal("250000000").setScale(30)));
        assertThat(typeOfV("ns.t")).isEqualTo("decimal(38,9)");

        lake.write(EVOLVE, record(2, Schema.create(Schema.Type.STRING), "n/a"));

        assertThat(valuesOfV("ns.t")).isEqualTo("19.990000000 250000000.000000000 n/a");
    }

    private static GenericRecord record(int id, Schema type, Object value) {
        Schema schema = SchemaBuilder.record("r")
                .fields()
                .requiredInt("id")
                .name("v")
                .type(type)
                .noDefault()
                .endRecord();
        return new GenericRecordBuilder(schema).set("id", id).set("v", value).build();
    }

    @Test
    void followsTheRowsOfATable() {
        lake.write(EVOLVE, json("{'id':0,'v':1}"));
        lake.write("iceberg:ns.source?autoCreate=true&columns=id long, v decimal(6,2)", json("{'id':1,'v':2.25}"));
        lake.routes(routes -> routes.from("direct:copy")
                .to("iceberg:ns.source?operation=read&outputType=iterator")
                .to(EVOLVE));

        lake.write("direct:copy", null);

        assertThat(typeOfV("ns.t")).isEqualTo("decimal(21,2)");
        assertThat(valuesOfV("ns.t")).isEqualTo("1 2.25");
    }
}
