package io.cameliceberg.internal.format;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;

/** Names values by their place in the row, as {@code items[1].qty}. Nothing tracks paths until one is asked for. */
public final class FieldPaths {
    /** The longest name that a path is followed through. It keeps a name that is full of dots from costing its square. */
    public static final int LONGEST_PARENT = 1024;

    /** A name in backticks, inside which a backtick is doubled. */
    public static final Pattern QUOTED_NAME = Pattern.compile("`((?:[^`]++|``)++)`");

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
        return Excerpts.of(
                new FieldPaths(tokens, new int[] {token}, false).find().get(0));
    }

    /**
     * The paths of values in ascending order, none inside another, in one pass. A name gets backticks if it could be read
     * as a path into another field of its object, as {@code a.b} could beside an object {@code a}.
     */
    public static List<String> of(Tokens tokens, int[] values) {
        return new FieldPaths(tokens, values, true).find();
    }

    private List<String> find() {
        visit(Tokens.ROOT, Tokens.ROOT);
        return found;
    }

    private void visit(int name, int value) {
        if (wanted[found.size()] == name || wanted[found.size()] == value) {
            found.add(path.toString());
            return;
        }
        int nameTokens = tokens.kind(value) == Kind.OBJECT ? 1 : 0;
        int parentLength = path.length();
        Set<String> parents = null;
        int child = value + 1;
        for (int index = 0; child < tokens.next(value) && found.size() < wanted.length; index++) {
            int after = tokens.next(child + nameTokens);
            if (wanted[found.size()] < after) {
                String step = nameTokens == 0 ? "[" + index + "]" : tokens.name(child);
                if (quoted && nameTokens == 1 && (step.contains(".") || step.contains("[") || step.startsWith("`"))) {
                    parents = parents == null ? parentsIn(value) : parents;
                    step = isMisleading(step, parents) ? '`' + step.replace("`", "``") + '`' : step;
                }
                path.append(nameTokens == 0 || value == Tokens.ROOT ? "" : ".").append(step);
                visit(child, child + nameTokens);
                path.setLength(parentLength);
            }
            child = after;
        }
    }

    /** In lower case, the names of the object's fields that a path could lead into. */
    private Set<String> parentsIn(int object) {
        Set<String> names = new HashSet<>();
        for (int name = object + 1; name < tokens.next(object); name = tokens.next(name + 1)) {
            if (tokens.kind(name + 1).isContainer() || JsonText.mayHoldFields(tokens, name + 1)) {
                names.add(tokens.name(name).toLowerCase(Locale.ROOT));
            }
        }
        return names;
    }

    private static boolean isMisleading(String name, Set<String> parents) {
        for (int end = 0; end < name.length() && end <= LONGEST_PARENT; end++) {
            if (".[".indexOf(name.charAt(end)) >= 0
                    && parents.contains(name.substring(0, end).toLowerCase(Locale.ROOT))) {
                return true;
            }
        }
        return name.startsWith("`");
    }
}
