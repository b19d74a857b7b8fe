package io.cameliceberg.internal.syntax;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import java.util.List;
import java.util.Locale;
import org.apache.iceberg.Schema;
import org.apache.iceberg.transforms.Transform;
import org.apache.iceberg.transforms.Transforms;
import org.apache.iceberg.types.Types.NestedField;

/**
 * A column under a transform, as partition specs and sort orders write it: {@code id}, {@code bucket(4, id)}.
 *
 * @param argument the number of buckets or the width; 0 for the other transforms
 */
record Term(Kind kind, int argument, List<String> path) {
    enum Kind {
        IDENTITY,
        YEAR,
        MONTH,
        DAY,
        HOUR,
        BUCKET,
        TRUNCATE,
        VOID;

        boolean isTime() {
            return this == YEAR || this == MONTH || this == DAY || this == HOUR;
        }

        boolean takesNumber() {
            return this == BUCKET || this == TRUNCATE;
        }

        String keyword() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    static Term read(Lexer lexer) {
        Token first = lexer.name();
        if (!lexer.accept("(")) {
            return new Term(Kind.IDENTITY, 0, ColumnPath.read(lexer, first));
        }
        Kind kind = kind(lexer, first);
        int argument = 0;
        if (kind.takesNumber() && !lexer.peek().isName()) {
            argument = argument(lexer, kind);
            lexer.expect(",");
        }
        List<String> path = ColumnPath.read(lexer, lexer.name());
        if (kind.takesNumber() && argument == 0) {
            if (!lexer.accept(",")) {
                throw lexer.expected("a number too, as in " + new Term(kind, 16, path));
            }
            argument = argument(lexer, kind);
        }
        lexer.expect(")");
        return new Term(kind, argument, path);
    }

    private static Kind kind(Lexer lexer, Token name) {
        for (Kind kind : Kind.values()) {
            if (name.keyword().equals(kind.keyword()) || name.keyword().equals(kind.keyword() + "s")) {
                return kind;
            }
        }
        throw lexer.error(name, "no such transform; use identity, year, month, day, hour, bucket, truncate or void");
    }

    private static int argument(Lexer lexer, Kind kind) {
        return lexer.number(kind == Kind.BUCKET ? "a number of buckets" : "a width", 1, Integer.MAX_VALUE);
    }

    /** Equal for terms that would mean the same in a table that has no twins by letter case. */
    Term folded() {
        return new Term(kind, argument, ColumnPath.fold(path));
    }

    Transform<?, ?> transform() {
        return switch (kind) {
            case IDENTITY -> Transforms.identity();
            case YEAR -> Transforms.year();
            case MONTH -> Transforms.month();
            case DAY -> Transforms.day();
            case HOUR -> Transforms.hour();
            case BUCKET -> Transforms.bucket(argument);
            case TRUNCATE -> Transforms.truncate(argument);
            case VOID -> Transforms.alwaysNull();
        };
    }

    /** The name by which Iceberg's builders know the column, once it is found and suits the transform. */
    String sourceName(Schema schema, String act, String tableName) {
        NestedField field;
        try {
            field = ColumnPath.resolve(path, schema);
        } catch (IllegalArgumentException e) {
            throw refusal(act, e.getMessage() + " in " + tableName);
        }
        if (!field.type().isPrimitiveType() || !transform().canTransform(field.type())) {
            String type = field.type().isNestedType()
                    ? "a " + field.type().typeId().name().toLowerCase(Locale.ROOT)
                    : field.type().toString();
            throw refusal(act, ColumnPath.format(path) + " is " + type + " in " + tableName + hint(field));
        }
        return schema.findColumnName(field.fieldId());
    }

    private String hint(NestedField field) {
        return kind.isTime() && field.type().isPrimitiveType()
                ? ". Declare it as timestamptz in columns; a number also needs epochUnit."
                : ". Choose another column, or give this one another type in columns.";
    }

    IcebergException refusal(String act, String reason) {
        return new IcebergException(ErrorCode.INVALID_OPTION, "Cannot " + act + " by " + this + ": " + reason);
    }

    @Override
    public String toString() {
        String column = ColumnPath.format(path);
        if (kind == Kind.IDENTITY) {
            return column;
        }
        return kind.keyword() + "(" + (kind.takesNumber() ? argument + ", " : "") + column + ")";
    }
}
