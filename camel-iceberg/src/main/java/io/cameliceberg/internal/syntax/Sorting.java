package io.cameliceberg.internal.syntax;

import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.NullOrder;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortDirection;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.expressions.Expressions;

/** The option {@code sortOrder}, read but not yet tied to a schema: {@code country, day(ts) desc nulls first}. */
public final class Sorting {
    private record Field(Term term, SortDirection direction, NullOrder nulls) {}

    private final List<Field> fields;
    private final boolean isSet;

    private Sorting(List<Field> fields, boolean isSet) {
        this.fields = List.copyOf(fields);
        this.isSet = isSet;
    }

    /** False for blank text, and true also for {@code ()}, by which a user asks for none. */
    public boolean isSet() {
        return isSet;
    }

    /** Blank text and {@code ()} mean no order. */
    public static Sorting parse(String text) {
        Lexer lexer = new Lexer("sortOrder", text);
        List<Field> fields = new ArrayList<>();
        TermList.read(lexer, () -> fields.add(readField(lexer, fields)));
        return new Sorting(fields, !text.isBlank());
    }

    private static Field readField(Lexer lexer, List<Field> earlier) {
        Token start = lexer.peek();
        Term term = Term.read(lexer);
        if (term.kind() == Term.Kind.VOID) {
            throw lexer.error(start, term + " is always null, so it orders nothing");
        }
        if (earlier.stream().anyMatch(other -> other.term().folded().equals(term.folded()))) {
            throw lexer.error(start, term + " appears twice");
        }
        boolean descending = !lexer.accept("asc") && lexer.accept("desc");
        return new Field(term, descending ? SortDirection.DESC : SortDirection.ASC, readNullOrder(lexer, descending));
    }

    // By default null is the least value, as in Iceberg's own builder and in Spark.
    private static NullOrder readNullOrder(Lexer lexer, boolean descending) {
        if (!lexer.accept("nulls")) {
            return descending ? NullOrder.NULLS_LAST : NullOrder.NULLS_FIRST;
        } else if (lexer.accept("first")) {
            return NullOrder.NULLS_FIRST;
        } else if (lexer.accept("last")) {
            return NullOrder.NULLS_LAST;
        }
        throw lexer.expected("'first' or 'last'");
    }

    /** The columns under {@code year}, {@code month}, {@code day} or {@code hour}. */
    public List<List<String>> timeSources() {
        return TermList.timeSources(fields.stream().map(Field::term));
    }

    /** Builds the order for a table with this schema. {@code tableName} is only for messages. */
    public SortOrder bind(Schema schema, String tableName) {
        SortOrder.Builder builder = SortOrder.builderFor(schema);
        for (Field field : fields) {
            Term term = field.term();
            String source = term.sourceName(schema, "sort", tableName);
            builder.sortBy(Expressions.transform(source, term.transform()), field.direction(), field.nulls());
        }
        return builder.build();
    }
}
