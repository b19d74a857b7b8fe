package io.cameliceberg.internal.syntax;

import static io.cameliceberg.internal.syntax.Refusals.assertRefusal;
import static java.util.stream.Collectors.joining;
import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PartitioningTest {
    static final Schema SCHEMA = new Schema(
            optional(1, "id", Types.LongType.get()),
            optional(2, "ts", Types.TimestampType.withZone()),
            optional(3, "who", Types.StructType.of(optional(20, "name", Types.StringType.get()))),
            optional(4, "a.b", Types.StringType.get()),
            optional(5, "day", Types.DateType.get()),
            optional(6, "x`y", Types.IntegerType.get()),
            optional(7, "tags", Types.ListType.ofOptional(21, Types.StringType.get())),
            optional(8, "twin", Types.IntegerType.get()),
            optional(9, "Twin", Types.IntegerType.get()),
            optional(10, "raw", Types.VariantType.get()));

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ''                                  | ''
            ( )                                 | ''
            (id)                                | id=identity(1)
            who.name                            | who.name=identity(20)
            (year(ts), id)                      | ts_year=year(2) id=identity(1)
            MONTHS(TS), IDENTITY(ID)            | ts_month=month(2) id=identity(1)
            (hour(ts), truncate(42, id))        | ts_hour=hour(2) id_trunc=truncate[42](1)
            (days(ts), bucket(4, Who.Name))     | ts_day=day(2) who.name_bucket=bucket[4](20)
            bucket(id, 4)                       | id_bucket=bucket[4](1)
            (void(`a.b`), identity(who.name))   | a.b_null=void(4) who.name=identity(20)
            (day(ts) AS event_day, id as `k 1`) | event_day=day(2) k 1=identity(1)
            day, month(day)                     | day=identity(5) day_month=month(5)
            `x``y`                              | x`y=identity(6)
            Twin                                | Twin=identity(9)
            """)
    void bindsEveryForm(String text, String fields) {
        assertThat(Partitioning.parse(text).bind(SCHEMA, "shop.orders").fields().stream()
                        .map(field -> field.name() + "=" + field.transform() + "(" + field.sourceId() + ")")
                        .collect(joining(" ")))
                .isEqualTo(fields);
    }

    @Test
    void listsItsTimeSources() {
        Partitioning partitioning = Partitioning.parse("id, hour(e.at), bucket(2, id)");

        assertThat(partitioning.timeSources()).containsExactly(List.of("e", "at"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            (day(ts)                        | 9  | expected ',' or ')'
            day(ts))                        | 8  | expected ',' or the end
            (id,)                           | 5  | expected a name
            week(ts)                        | 1  | no such transform
            day(3, ts)                      | 5  | expected a name
            bucket(id)                      | 10 | bucket(16, id)
            bucket(0, id)                   | 8  | a number of buckets from 1
            bucket(-1, id)                  | 8  | a number of buckets from 1
            truncate(id, 99999999999999999999) | 14 | a width from 1
            id, ID                          | 5  | ID is redundant beside id
            day(ts), hour(ts)               | 10 | hour(ts) is redundant beside day(ts)
            id as k, ts as K                | 16 | already that of id
            """)
    void saysWhereAndWhyTextIsRefused(String text, int position, String reason) {
        assertRefusal(() -> Partitioning.parse(text))
                .contains("partitionSpec=" + text + " at position " + position + ": ", reason);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            day(at)       | Cannot partition by day(at): no column at in shop.orders
            a.b           | no column a.b in
            `who.name`    | no column `who.name` in
            id.x          | no column id.x in
            day(id)       | id is long in shop.orders
            hour(day)     | day is date in shop.orders
            who           | who is a struct in shop.orders
            raw           | raw is variant in shop.orders
            tags.element  | tags is a list
            TWIN          | several columns differ only in letter case
            day(ts) as id | Cannot partition by day(ts):
            """)
    void refusesWhatTheSchemaCannotServe(String text, String reason) {
        Partitioning partitioning = Partitioning.parse(text);

        assertRefusal(() -> partitioning.bind(SCHEMA, "shop.orders")).contains(reason);
    }
}
