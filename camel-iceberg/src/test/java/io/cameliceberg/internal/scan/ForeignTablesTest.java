package io.cameliceberg.internal.scan;

import static io.cameliceberg.testing.Lake.json;
import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.LakeTest;
import java.math.BigDecimal;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;

/** Tables that other engines made, with what inference never makes. */
class ForeignTablesTest extends LakeTest {
    private static final String URI = "iceberg:ns.t";

    @Test
    void needsRequiredValuesOnlyWhereTheirParentIsPresent() {
        lake.create(
                "ns.t",
                new Schema(
                        required(1, "id", Types.LongType.get()),
                        optional(2, "who", Types.StructType.of(required(3, "name", Types.StringType.get()))),
                        optional(4, "tags", Types.ListType.ofRequired(5, Types.IntegerType.get())),
                        optional(
                                6,
                                "attrs",
                                Types.MapType.ofRequired(7, 8, Types.StringType.get(), Types.IntegerType.get()))),
                1);

        lake.write(URI, json("{'id':1} {'id':2,'who':{'name':''},'tags':[],'attrs':{'':0}}"));

        assertThat(lake.refuse(URI, json("{}"), ErrorCode.MISSING_VALUE)).contains("id is required");
        assertThat(lake.refuse(URI, json("{'id':''}"), ErrorCode.MISSING_VALUE)).contains("id is required");
        assertThat(lake.refuse(URI, json("{'id':3,'who':{}}"), ErrorCode.MISSING_VALUE))
                .contains("who.name is required");
        assertThat(lake.refuse(URI, json("{'id':3,'tags':[1,null]}"), ErrorCode.MISSING_VALUE))
                .contains("tags[1]");
        assertThat(lake.refuse(URI, json("{'id':3,'attrs':{'k':null}}"), ErrorCode.MISSING_VALUE))
                .contains("attrs.k");
        assertThat(lake.rows("ns.t")).containsExactly("{id=1}", "{id=2, who={name=}, tags=[], attrs={=0}}");
    }

    @Test
    void writesTheDefaultForAnAbsentFieldButNotForANull() {
        UUID uuid = UUID.fromString("f79c3e09-677c-4bbd-a479-3f349cb785e7");
        lake.create(
                "ns.t",
                new Schema(
                        withDefault(1, "s", Types.StringType.get(), Literal.of("é"))
                                .asRequired(),
                        withDefault(2, "b", Types.BooleanType.get(), Literal.of(true)),
                        withDefault(3, "f", Types.FloatType.get(), Literal.of(1.5f)),
                        withDefault(4, "d", Types.DecimalType.of(20, 2), Literal.of(new BigDecimal("-1.50"))),
                        withDefault(5, "day", Types.DateType.get(), Literal.of("2026-01-02")),
                        withDefault(6, "u", Types.UUIDType.get(), Literal.of(uuid)),
                        optional(7, "nothing", Types.UnknownType.get())),
                3);

        lake.write(URI, json("{} {'b':null,'f':null,'d':null,'day':null,'u':null,'nothing':null}"));

        lake.refuse(URI, json("{'s':null}"), ErrorCode.MISSING_VALUE);
        lake.refuse(URI, json("{'nothing':1}"), ErrorCode.TYPE_MISMATCH);
        assertThat(lake.rows("ns.t"))
                .containsExactly("{s=é, b=true, f=1.5, d=-1.50, day=2026-01-02, u=" + uuid + "}", "{s=é}");
    }

    private static Types.NestedField withDefault(int id, String name, Type type, Literal<?> value) {
        return optional(name).withId(id).ofType(type).withWriteDefault(value).build();
    }

    @Test
    void guessesNoColumnAmongThoseThatDifferOnlyInCase() {
        lake.create(
                "ns.t",
                new Schema(optional(1, "id", Types.LongType.get()), optional(2, "ID", Types.LongType.get())),
                2);

        lake.write(URI, json("{'ID':2,'id':1}"));

        lake.refuse(URI, json("{'Id':3}"), ErrorCode.INVALID_ROW);
        assertThat(lake.rows("ns.t")).containsExactly("{id=1, ID=2}");
    }

    @Test
    void refusesARepeatedKeyInAMapOrAVariant() {
        String uri = CREATE + "&formatVersion=3&columns=m map<int,int>, s map<string,int>, v variant";
        String many = IntStream.range(0, 40).mapToObj(key -> "'" + key + "':0").collect(Collectors.joining(","));
        lake.write(uri, json("{'m':{" + many + "},'s':{" + many + "}}"));

        lake.refuse(uri, json("{'m':{'1':1,'01':2}}"), ErrorCode.INVALID_ROW);
        lake.refuse(uri, json("{'s':{'a':1,'\\u0061':2}}"), ErrorCode.INVALID_ROW);
        lake.refuse(uri, json("{'m':{" + many + ",'0':1}}"), ErrorCode.INVALID_ROW);
        lake.refuse(uri, json("{'s':{" + many + ",'39':1}}"), ErrorCode.INVALID_ROW);
        lake.refuse(uri, json("{'v':[{'a':null,'a':1}]}"), ErrorCode.INVALID_ROW);
        assertThat(lake.rows("ns.t")).hasSize(1);
    }
}
