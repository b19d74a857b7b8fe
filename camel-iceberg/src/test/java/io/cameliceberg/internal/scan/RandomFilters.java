package io.cameliceberg.internal.scan;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Seeded rows and filters over a few awkward values of each type, and SQL's verdict on them with no Iceberg in it. */
final class RandomFilters {
    static final String COLUMNS = "id long, i int, l long, f float, d double, m decimal(9,2), s string, b boolean,"
            + " day date, t time, ts timestamptz, local timestamp, nano timestamptz_ns, u uuid, bin binary,"
            + " st struct<n: int not null, s: string>, tags list<int>";

    /** SQL's truth values, in the order that makes {@code and} the minimum and {@code or} the maximum. */
    private static final int FALSE = 0;

    private static final int UNKNOWN = 1;
    static final int TRUE = 2;

    /** Each column's values in rising order, spelt as both JSON and a filter take them. */
    private static final Map<String, List<String>> VALUES = new TreeMap<>();

    static {
        values("i", "-2147483648 -11 -1 0 9 10 2147483647");
        values("l", "-9223372036854775808 -10 0 1 5000000000 9223372036854775807");
        values("f", "'-Infinity' -1.5 '-0.0' 0.0 0.1 'Infinity' 'NaN'");
        values("d", "'-Infinity' -1e300 '-0.0' 0.0 0.1 2.5 'Infinity' 'NaN'");
        values("m", "-9999999.99 -0.01 0 0.1 12.50 9999999.99");
        values("s", "'' 'A' 'a' 'ab' 'abcdefghijklmnopq' 'abcdefghijklmnopr' 'b' 'é' '\uFFFD' '😀'");
        values("b", "false true");
        values("day", "'1969-12-31' '1970-01-01' '2026-02-28' '2026-03-01'");
        values("t", "'00:00:00' '12:00:00.000001' '23:59:59.999999'");
        values(
                "ts",
                "'1969-12-31T00:00:00Z' '1969-12-31T23:59:59.999999Z' '1970-01-01T00:00:00Z'"
                        + " '2026-03-01T01:00:00+02:00' '2026-03-01T00:00:00Z' '2026-03-01T23:59:59.999999Z'");
        values("local", "'1960-01-01T00:00:00' '2026-03-01T00:59:59' '2026-03-01T01:00:00'");
        values("nano", "'1969-12-31T23:59:59.999999999Z' '2026-03-01T00:00:00Z' '2026-03-01T00:00:00.000000001Z'");
        values(
                "u",
                "'00000000-0000-0000-0000-000000000001' '7fffffff-0000-0000-ffff-000000000000'"
                        + " '80000000-0000-0000-0000-000000000000' 'ffffffff-0000-0000-0000-000000000000'");
        values("bin", "'AA==' 'AAE=' 'fw==' 'gA==' '/w=='");
        values("st.n", "1 2 3");
        values("st.s", "'x' 'xy' 'z'");
    }

    /** A row as the spellings of its values, by path. Nulls are left out. */
    record Row(long id, Map<String, String> values) {
        String json() {
            List<String> fields = new ArrayList<>(List.of("\"id\":" + id));
            values.forEach((name, value) -> {
                if (!name.contains(".")) {
                    fields.add('"' + name + "\":" + value);
                }
            });
            return "{" + String.join(",", fields) + "}\n";
        }
    }

    record Filter(String text, Function<Row, Integer> truth) {
        boolean matches(Row row) {
            return truth.apply(row) == TRUE;
        }

        Filter negated(String negatedText) {
            return new Filter(negatedText, row -> TRUE - truth.apply(row));
        }
    }

    private final Random random;

    RandomFilters(long seed) {
        this.random = new Random(seed);
    }

    private static void values(String column, String values) {
        VALUES.put(column, List.of(values.replace('\'', '"').split(" ")));
    }

    Row row(long id) {
        Map<String, String> values = new HashMap<>();
        VALUES.keySet().stream()
                .filter(column -> random.nextInt(5) > 0)
                .forEach(column -> values.put(column, value(column)));
        if (values.containsKey("st.n")) {
            values.put("st", "{\"n\":" + values.get("st.n") + ",\"s\":" + values.get("st.s") + "}");
        } else {
            values.remove("st.s");
        }
        if (random.nextBoolean()) {
            values.put("tags", pick(List.of("[]", "[null]", "[1]")));
        }
        return new Row(id, values);
    }

    Filter filter(int depth) {
        int kind = depth == 0 ? 3 : random.nextInt(5);
        if (kind > 2) {
            return check(pick(List.copyOf(VALUES.keySet())));
        }
        Filter left = filter(depth - 1);
        if (kind == 2) {
            return left.negated(word("not") + " (" + left.text() + ")");
        }
        Filter right = filter(depth - 1);
        return new Filter(
                "(" + left.text() + ") " + word(kind == 0 ? "and" : "or") + " (" + right.text() + ")",
                row -> kind == 0
                        ? Math.min(left.truth().apply(row), right.truth().apply(row))
                        : Math.max(left.truth().apply(row), right.truth().apply(row)));
    }

    private Filter check(String column) {
        String one = value(column);
        String other = value(column);
        boolean ordered = !column.equals("u");
        int kind = random.nextInt(8);
        if (kind == 0) {
            String name = random.nextInt(3) == 0 ? pick(List.of("st", "tags")) : column;
            return maybeNot(name + " is ", "null", row -> row.values().containsKey(name) ? FALSE : TRUE);
        } else if (kind == 1) {
            List<String> list = Stream.generate(() -> value(column))
                    .limit(random.nextInt(1, 4))
                    .toList();
            return maybeNot(
                    column + " ",
                    list.stream().collect(joining(", ", word("in") + " (", ")")),
                    known(column, value -> list.stream().anyMatch(each -> compare(column, value, each) == 0)));
        } else if (kind == 2 && ordered) {
            return maybeNot(
                    column + " ",
                    word("between") + " " + one + " and " + other,
                    known(column, value -> compare(column, value, one) >= 0 && compare(column, value, other) <= 0));
        } else if (kind < 5 && (column.equals("f") || column.equals("d"))) {
            return maybeNot(column + " is ", word("nan"), known(column, "\"NaN\""::equals));
        } else if (kind < 5 && (column.equals("s") || column.equals("st.s"))) {
            String start = one.substring(0, one.length() - 1);
            return maybeNot(
                    column + " ", word("like") + " " + start + "%\"", known(column, value -> value.startsWith(start)));
        }
        String operator = pick(ordered ? List.of("=", "==", "!=", "<>", "<", "<=", ">", ">=") : List.of("=", "!="));
        IntPredicate holds =
                sign -> operator.equals("!=") ? sign != 0 : operator.contains(sign < 0 ? "<" : sign > 0 ? ">" : "=");
        return new Filter(
                column + " " + operator + " " + one, known(column, value -> holds.test(compare(column, value, one))));
    }

    private Filter maybeNot(String start, String end, Function<Row, Integer> truth) {
        Filter plain = new Filter(start + end, truth);
        return random.nextBoolean() ? plain : plain.negated(start + word("not") + " " + end);
    }

    private static Function<Row, Integer> known(String column, Predicate<String> test) {
        return row -> !row.values().containsKey(column)
                ? UNKNOWN
                : test.test(row.values().get(column)) ? TRUE : FALSE;
    }

    private static int compare(String column, String left, String right) {
        Function<String, Integer> rank = value -> VALUES.get(column).indexOf(value.equals("\"-0.0\"") ? "0.0" : value);
        return rank.apply(left) - rank.apply(right);
    }

    private String value(String column) {
        return pick(VALUES.get(column));
    }

    private String word(String keyword) {
        return random.nextBoolean() ? keyword : keyword.toUpperCase(Locale.ROOT);
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
