package io.cameliceberg.internal.format;

import io.cameliceberg.error.ErrorCode;

/** How large and how deep a row may be. The row's own object is depth 1. */
public record ReadLimits(int maxRowBytes, int maxDepth) {
    /** A token's length has 28 bits, and the code that walks a row recurses. */
    public static final ReadLimits HIGHEST = new ReadLimits(256 << 20, 1000);

    public RowFault tooLarge() {
        return new RowFault(
                ErrorCode.LIMIT_EXCEEDED, "it is larger than " + maxRowBytes + " bytes. Raise maxRowBytes.");
    }

    public RowFault tooDeep() {
        return new RowFault(
                ErrorCode.LIMIT_EXCEEDED, "it is nested more than " + maxDepth + " levels deep. Raise maxDepth.");
    }
}
