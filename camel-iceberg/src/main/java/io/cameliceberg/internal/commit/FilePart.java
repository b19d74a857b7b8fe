package io.cameliceberg.internal.commit;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;

/**
 * Which part of a source file a message is. A route that is given the same file again must yield the same parts.
 *
 * @param series tells apart the writes of a route that sends the file, or each of its parts, to a table more than once
 * @param index counted from 0 by the splitter; 0 for the whole file
 */
public record FilePart(SourceFile file, String series, int index, boolean isWhole) {
    /** A file that changed while it was read may have ended in the middle of a row, or be a mix of two contents. */
    public void checkUnchanged(String table) {
        if (isWhole && file.hasChanged()) {
            throw new IcebergException(
                    ErrorCode.COMMIT_CONFLICT,
                    "Cannot write to " + table + ": " + file.name() + " changed while it was read. It stays in"
                            + " its folder, and is taken again once it has stopped changing.");
        }
    }
}
