package io.cameliceberg.internal.format;

import java.util.ArrayList;
import java.util.List;

/** Names values by their place in the row, as {@code items[1].qty}. Nothing tracks paths until one is asked for. */
public final class FieldPaths {
    private final Tokens tokens;
    private final int[] wanted;
    private final boolean quoted;
    private final List<String> found = new ArrayList<>();
    private final StringBuilder path = new StringBuilder();

    private FieldPaths(Tokens tokens, int[] wanted, boolean quoted) {
        this.tokens = tokens;
        this.wanted = wanted;
        this.quoted = quoted;
    }

    /** The path of a value, or of the value that a name introduces, shortened for an error. */
    public static String of(Tokens tokens, int token) {
        return Excerpts.of(of(tokens, new int[] {token}, false).get(0));
    }

    /**
     * The paths of values in ascending order, none inside another, in one pass.
     *
     * @param quoted whether to put backticks around the names that would make two paths look alike
     */
    public static List<String> of(Tokens tokens, int[] values, boolean quoted) {
        FieldPaths paths = new FieldPaths(tokens, values, quoted);
        paths.visit(Tokens.ROOT, Tokens.ROOT);
        return paths.found;
    }

    private void visit(int name, int value) {
        if (wanted[found.size()] == name || wanted[found.size()] == value) {
            found.add(path.toString());
            return;
        }
        int nameTokens = tokens.kind(value) == Kind.OBJECT ? 1 : 0;
        int parentLength = path.length();
        int child = value + 1;
        for (int index = 0; child < tokens.next(value) && found.size() < wanted.length; index++) {
            int after = tokens.next(child + nameTokens);
            if (wanted[found.size()] < after) {
                path.append(nameTokens == 0 ? "[" + index + "]" : (value == Tokens.ROOT ? "" : ".") + name(child));
                visit(child, child + nameTokens);
                path.setLength(parentLength);
            }
            child = after;
        }
    }

    private String name(int token) {
        String name = tokens.name(token);
        boolean misleading = name.contains(".") || name.contains("[") || name.contains("`");
        return quoted && misleading ? '`' + name.replace("`", "``") + '`' : name;
    }
}
