package io.cameliceberg.internal.syntax;

import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.types.Type;

/**
 * One entry of the option {@code columns}, such as {@code customer.since date not null}.
 *
 * @param type its nested field ids are placeholders, unique among the declarations of one parse
 */
public record ColumnDeclaration(List<String> path, Type type, boolean required) {
    public ColumnDeclaration {
        path = List.copyOf(path);
    }

    /** Reads the option. No path of the result leads into another, and their shared parents are spelt alike. */
    public static List<ColumnDeclaration> parseAll(String text) {
        Lexer lexer = new Lexer("columns", text);
        if (lexer.atEnd()) {
            return List.of();
        }
        TypeParser types = new TypeParser(lexer);
        List<ColumnDeclaration> declarations = new ArrayList<>();
        do {
            Token start = lexer.name();
            List<String> path = ColumnPath.read(lexer, start);
            for (ColumnDeclaration earlier : declarations) {
                checkApart(path, earlier.path(), lexer, start);
            }
            lexer.accept(":");
            Type type = types.type(path.size());
            declarations.add(new ColumnDeclaration(path, type, types.required()));
        } while (lexer.accept(","));
        lexer.expectEnd("',' or the end");
        return List.copyOf(declarations);
    }

    /** The user's columns, and those of the defaults that they do not name, by themselves or by their top-level struct. */
    public static List<ColumnDeclaration> withDefaults(
            List<ColumnDeclaration> declared, List<ColumnDeclaration> defaults) {
        List<ColumnDeclaration> all = new ArrayList<>(declared);
        for (ColumnDeclaration column : defaults) {
            if (declared.stream()
                    .noneMatch(own -> own.path.equals(column.path) || own.path.equals(column.path.subList(0, 1)))) {
                all.add(column);
            }
        }
        return all;
    }

    private static void checkApart(List<String> path, List<String> earlier, Lexer lexer, Token start) {
        for (int depth = 0; depth < Math.min(path.size(), earlier.size()); depth++) {
            if (!path.get(depth).equals(earlier.get(depth))) {
                if (ColumnPath.fold(path.get(depth)).equals(ColumnPath.fold(earlier.get(depth)))) {
                    throw lexer.error(
                            start,
                            ColumnPath.format(path.subList(0, depth + 1)) + " differs only in letter case from "
                                    + ColumnPath.format(earlier.subList(0, depth + 1)));
                }
                return;
            }
        }
        String problem = path.size() == earlier.size()
                ? " is declared twice"
                : " overlaps the declaration of " + ColumnPath.format(earlier);
        throw lexer.error(start, ColumnPath.format(path) + problem);
    }
}
