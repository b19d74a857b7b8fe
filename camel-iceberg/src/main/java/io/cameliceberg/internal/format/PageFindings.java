package io.cameliceberg.internal.format;

import io.cameliceberg.error.ErrorCode;
import org.jspecify.annotations.Nullable;

/** What {@code rowsPath} has led to in one document. A path through a list leads to a value in each of its elements. */
final class PageFindings {
    private final RowShape shape;
    private boolean hasRows;
    private boolean hasNull;
    private @Nullable String problem;

    PageFindings(RowShape shape) {
        this.shape = shape;
    }

    /** An array or an object at the end of the path, or an empty list on the way. */
    void foundRows() {
        hasRows = true;
    }

    void foundScalar(boolean isNull) {
        if (isNull) {
            hasNull = true;
        } else {
            problem = "the value there is neither an array nor an object";
        }
    }

    void foundTwice(String name) {
        problem = name + " stands twice in its object";
    }

    /** Null if the document is a good one. Ask at its end. */
    @Nullable
    RowFault fault() {
        if (hasRows && problem == null) {
            return null;
        }
        String why = problem != null ? ": " + problem : hasNull ? ": the value there is null" : "";
        return new RowFault(ErrorCode.INVALID_ROW, "the document has no " + shape.describeRowsPath() + why + ".");
    }
}
