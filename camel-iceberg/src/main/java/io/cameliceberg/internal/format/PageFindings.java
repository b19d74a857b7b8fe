package io.cameliceberg.internal.format;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.syntax.ColumnPath;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What {@code rowsPath} has led to in one page. A page is a document, or an element of a list that the path goes
 * through, and each must have the rest of the path.
 */
final class PageFindings {
    private static final int MAX_NAMES = 8;

    private final RowShape shape;

    /** How many names of the path lead to the page. */
    private final int start;

    /** How many names of the path have been found. */
    private int reached;

    /** The first fields of the object that lacks the next name. */
    private final List<String> names = new ArrayList<>(0);

    private boolean hasRows;
    private @Nullable String problem;

    PageFindings(RowShape shape, int start) {
        this.shape = shape;
        this.start = start;
        this.reached = start;
    }

    /** An array or an object at the end of the path, or a list on the way, whose elements are pages of their own. */
    void foundRows() {
        hasRows = true;
    }

    void foundScalar(boolean isNull) {
        problem = isNull ? "the value there is null" : "the value there is neither an array nor an object";
    }

    void foundTwice(String name) {
        problem = name + " stands twice in its object";
    }

    void foundNextName() {
        reached++;
        names.clear();
    }

    /** @param matched how many names of the path lead to the field's object */
    void foundOtherName(int matched, String name) {
        if (matched == reached && names.size() <= MAX_NAMES) {
            names.add(name);
        }
    }

    /** Null if the page is a good one. Ask at its end. */
    @Nullable
    RowFault fault() {
        if (hasRows && problem == null) {
            return null;
        }
        String where = start == 0 ? "" : " in an element of " + pathTo(start);
        String why = problem != null ? ": " + problem : names.isEmpty() ? "" : ": " + describeNames();
        return new RowFault(
                ErrorCode.INVALID_ROW, "the document has no " + shape.describeRowsPath() + where + why + ".");
    }

    private String describeNames() {
        List<String> shown = names.stream()
                .limit(MAX_NAMES)
                .map(name -> ColumnPath.format(List.of(Excerpts.of(name))))
                .toList();
        return (reached == start ? "its fields" : "the fields of " + pathTo(reached)) + " are "
                + String.join(", ", shown) + (names.size() > MAX_NAMES ? " and more" : "");
    }

    private String pathTo(int length) {
        return ColumnPath.format(shape.rowsPath().subList(0, length));
    }
}
