package io.cameliceberg.internal.syntax;

import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.exceptions.ValidationException;
import org.jspecify.annotations.Nullable;

/** The option {@code partitionSpec}, read but not yet tied to a schema: {@code (day(ts) as event_day, country)}. */
public final class Partitioning {
    private static final String ACT = "partition";

    /** A field with no name gets Iceberg's default one. */
    private record Field(Term term, @Nullable String name) {}

    private final List<Field> fields;
    private final boolean isSet;

    private Partitioning(List<Field> fields, boolean isSet) {
        this.fields = List.copyOf(fields);
        this.isSet = isSet;
    }

    /** False for blank text, and true also for {@code ()}, by which a user asks for none. */
    public boolean isSet() {
        return isSet;
    }

    /** Blank text and {@code ()} mean no partitions. */
    public static Partitioning parse(String text) {
        Lexer lexer = new Lexer("partitionSpec", text);
        List<Field> fields = new ArrayList<>();
        TermList.read(lexer, () -> fields.add(readField(lexer, fields)));
        return new Partitioning(fields, !text.isBlank());
    }

    private static Field readField(Lexer lexer, List<Field> earlier) {
        Token start = lexer.peek();
        Term term = Term.read(lexer);
        Token name = lexer.accept("as") ? lexer.name() : null;
        for (Field other : earlier) {
            if (repeats(term.folded(), other.term().folded())) {
                throw lexer.error(start, term + " is redundant beside " + other.term());
            }
            if (name != null
                    && other.name() != null
                    && ColumnPath.fold(name.text()).equals(ColumnPath.fold(other.name()))) {
                throw lexer.error(name, "this name is already that of " + other.term());
            }
        }
        return new Field(term, name == null ? null : name.text());
    }

    // Iceberg allows one time transform for a column.
    private static boolean repeats(Term a, Term b) {
        return a.equals(b)
                || (a.kind().isTime() && b.kind().isTime() && a.path().equals(b.path()));
    }

    /** The columns under {@code year}, {@code month}, {@code day} or {@code hour}. */
    public List<List<String>> timeSources() {
        return TermList.timeSources(fields.stream().map(Field::term));
    }

    /** Builds the spec for a table with this schema. {@code tableName} is only for messages. */
    public PartitionSpec bind(Schema schema, String tableName) {
        PartitionSpec.Builder builder = PartitionSpec.builderFor(schema);
        PartitionSpec spec = PartitionSpec.unpartitioned();
        for (Field field : fields) {
            String source = field.term().sourceName(schema, ACT, tableName);
            try {
                // Built at each step, so that a refusal is laid at the field that caused it.
                spec = add(builder, field, source).build();
            } catch (IllegalArgumentException | ValidationException e) {
                throw field.term().refusal(ACT, e.getMessage() + ", in " + tableName + ". Name the field with 'as'.");
            }
        }
        return spec;
    }

    private static PartitionSpec.Builder add(PartitionSpec.Builder builder, Field field, String source) {
        String name = field.name();
        int number = field.term().argument();
        return switch (field.term().kind()) {
            case IDENTITY -> name == null ? builder.identity(source) : builder.identity(source, name);
            case YEAR -> name == null ? builder.year(source) : builder.year(source, name);
            case MONTH -> name == null ? builder.month(source) : builder.month(source, name);
            case DAY -> name == null ? builder.day(source) : builder.day(source, name);
            case HOUR -> name == null ? builder.hour(source) : builder.hour(source, name);
            case BUCKET -> name == null ? builder.bucket(source, number) : builder.bucket(source, number, name);
            case TRUNCATE -> name == null ? builder.truncate(source, number) : builder.truncate(source, number, name);
            case VOID -> name == null ? builder.alwaysNull(source) : builder.alwaysNull(source, name);
        };
    }
}
