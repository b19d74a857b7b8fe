package io.cameliceberg.internal.row;

import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.Tokens;
import io.cameliceberg.internal.syntax.ColumnPath;
import java.util.List;
import org.apache.iceberg.types.Type;

/** Suggests, for an error message, an entry of the option {@code columns} under which a refused value would land. */
final class ColumnExample {
    private ColumnExample() {}

    /** A type that takes the value which the column has refused. */
    static String typeFor(Type column, Tokens row, int value, RowContext context) {
        Kind kind = row.isCell(value) ? kindOfCell(row, value, context) : row.kind(value);
        if (column.isNestedType() || column.typeId() == Type.TypeID.BOOLEAN) {
            // No other type also takes the values that the column has.
            return "string";
        } else if (kind == Kind.BYTES) {
            return "binary";
        } else if (kind == Kind.TIMESTAMP && column.typeId() == Type.TypeID.DATE) {
            return "timestamp";
        }
        String number = kind.isNumber() && row.length(value) < 30 ? row.text(value) : "";
        Type.TypeID id = column.typeId();
        if (number.matches("-?\\d{1,18}") && id != Type.TypeID.LONG && id != Type.TypeID.DECIMAL) {
            return "long";
        } else if (kind == Kind.FRACTION && (id == Type.TypeID.INTEGER || id == Type.TypeID.LONG)) {
            return "double";
        } else if (number.matches("-?\\d+(\\.\\d+)?")) {
            int point = number.indexOf('.');
            return "decimal(38," + (point < 0 ? 0 : number.length() - point - 1) + ")";
        }
        return "string";
    }

    private static Kind kindOfCell(Tokens row, int cell, RowContext context) {
        return switch (CellTypes.formOf(row, cell, context.numberParser)) {
            case INTEGER, LARGE_INTEGER -> Kind.INTEGER;
            case FRACTION -> Kind.FRACTION;
            default -> context.temporalParser.read(row, cell) == Kind.TIMESTAMP ? Kind.TIMESTAMP : Kind.TEXT;
        };
    }

    /** @param path with Iceberg's names for the parts of lists and maps */
    static String of(Type row, List<String> path, String type) {
        Type at = row;
        int names = 0;
        while (names < path.size() && at.isStructType()) {
            at = at.asStructType().fieldType(path.get(names++));
        }
        return "columns=" + ColumnPath.format(path.subList(0, names)) + " "
                + around(at, path.subList(names, path.size()), type);
    }

    private static String around(Type outer, List<String> path, String type) {
        if (path.isEmpty()) {
            return type;
        }
        String name = path.get(0);
        String inner = around(outer.asNestedType().fieldType(name), path.subList(1, path.size()), type);
        if (outer.isListType()) {
            return "list<" + inner + ">";
        } else if (outer.isStructType()) {
            return "struct<" + ColumnPath.format(List.of(name)) + ": " + inner + ">";
        }
        return name.equals("key")
                ? "map<" + inner + ", " + brief(outer.asMapType().valueType()) + ">"
                : "map<" + brief(outer.asMapType().keyType()) + ", " + inner + ">";
    }

    private static String brief(Type type) {
        return type.isNestedType() ? "..." : type.toString();
    }
}
