package io.cameliceberg.internal.format;

import io.cameliceberg.error.ErrorCode;
import java.io.IOException;
import java.util.Arrays;

/**
 * Decides what to do with a body whose first row is not a JSON object. JSON with some bad rows is read on, and each
 * bad row becomes a dead letter. Anything else, such as XML, is refused whole, so that it does not make a dead
 * letter of each line.
 */
final class BodyDiagnosis {
    /** If the first 64 KB hold rows, the body is JSON, and the rest is not examined. */
    private static final int HEAD_BYTES = 64 << 10;

    private final ReadLimits limits;
    private final byte[] head;
    private final boolean headIsAll;
    private final FileSignature format;

    /** @param body at its start, where it is left */
    BodyDiagnosis(ByteWindow body, ReadLimits limits) throws IOException {
        this.limits = limits;
        this.headIsAll = !body.has(HEAD_BYTES + 1);
        this.head =
                Arrays.copyOfRange(body.bytes, body.position, body.position + Math.min(HEAD_BYTES, body.available()));
        this.format = FileSignature.of(head);
    }

    /** False if the first bytes look like another format, such as CSV or XML. */
    boolean mayBeJson() {
        return format.mayBeJson();
    }

    boolean headHasRows() throws IOException {
        return hasRows(new ByteWindow(head), headIsAll);
    }

    /** Whether rows that the head lacks may come after it. */
    boolean needsWholeBody() {
        return !headIsAll && !format.isCertain();
    }

    /** Whether to read the body row by row. A body of one bad row counts, since that row's own fault says the most. */
    boolean hasRows(ByteWindow body, boolean isWhole) throws IOException {
        if (format.isCertain()) {
            return false;
        }
        Row row = new Row();
        JsonRowReader rows = JsonRowReader.forCounting(body, row, limits);
        long all = 0;
        long objects = 0;
        while (rows.next()) {
            all++;
            objects += JsonRowReader.parses(row) ? 1 : 0;
        }
        boolean isOneRow = isWhole && all == 1 && mayBeJson();
        return isOneRow || format.holdsRows(objects, rows.otherLines());
    }

    RowFault faultOfBody(RowFault ofFirstRow) {
        String first = mayBeJson() ? " As for its first row, " + ofFirstRow.getMessage() : "";
        return new RowFault(ErrorCode.INVALID_ROW, format.refusal() + first);
    }
}
