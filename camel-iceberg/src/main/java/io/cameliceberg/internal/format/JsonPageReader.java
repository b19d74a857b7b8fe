package io.cameliceberg.internal.format;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.internal.format.JsonStream.MalformedException;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Reads the rows at {@code rowsPath} from JSON documents, such as the pages of an API. The documents stand one after
 * another, or in an array. Only one row is held at a time, and what lies around the rows is passed over.
 *
 * <p>A bad element is one bad row. So is a document without the path, and the unread rest of a malformed one. After that,
 * reading goes on at the next line that starts with a brace.
 */
final class JsonPageReader implements RowReader {
    /** An object or array on the way to the rows, or the array of the rows. */
    private static final class Container {
        final boolean isObject;
        /** How many names of the path lead to it. */
        final int matched;

        boolean hasEntries;

        /** The name of the field that the path has gone on in. */
        @Nullable
        String followed;

        Container(boolean isObject, int matched) {
            this.isObject = isObject;
            this.matched = matched;
        }
    }

    private final ByteWindow window;
    private final JsonStream json;
    private final boolean fromText;
    private final Row row;
    private final JsonScanner scanner;
    private final ReadLimits limits;
    private final RowShape shape;
    private final List<String> path;
    private final @Nullable RefusedRows refused;

    private final Deque<Container> open = new ArrayDeque<>();
    private @Nullable PageFindings document;
    private @Nullable RowFault fault;
    private boolean atLoneRow;

    /** Whether the last row started a line. If so, a line that starts with a brace is a row rather than a document. */
    private boolean startsLine;

    private boolean started;
    private boolean ended;

    /** With nowhere to put refused rows, reading ends at the first. */
    JsonPageReader(
            ByteWindow window,
            boolean fromText,
            Row row,
            JsonScanner scanner,
            ReadLimits limits,
            RowShape shape,
            @Nullable RefusedRows refused) {
        this.window = window;
        this.json = new JsonStream(window);
        this.fromText = fromText;
        this.row = row;
        this.scanner = scanner;
        this.limits = limits;
        this.shape = shape;
        this.path = shape.rowsPath();
        this.refused = refused;
    }

    @Override
    public boolean next() throws IOException {
        if (!started && refusesOtherFormat()) {
            return true;
        }
        while (!ended) {
            Container top = open.peek();
            if (top != null && top.matched == path.size() && nextElement(top)) {
                return true;
            }
            // What is passed over is kept until the rows are found, since it may become a dead letter.
            Object passed = new byte[0];
            if (refused == null) {
                walk(OutputStream.nullOutputStream());
            } else {
                passed = refused.keep(this::walk);
            }
            if (fault != null) {
                reject(passed, fault);
                fault = null;
                return true;
            } else if (atLoneRow) {
                atLoneRow = false;
                readRow(BadRowEnd.Rule.BRACKETS);
                return true;
            }
        }
        return false;
    }

    private boolean refusesOtherFormat() throws IOException {
        started = true;
        int first = json.peekDocument();
        if (first == '{' || first == '[' || first == JsonStream.END) {
            return false;
        }
        BodyDiagnosis diagnosis = new BodyDiagnosis(window, limits);
        if (diagnosis.mayBeJson()) {
            return false;
        }
        refuse(diagnosis.faultOfBody(malformed("expected an object")), BadRowEnd.Rule.BODY);
        return true;
    }

    /** Reads the next element into the row. Returns false where the array ends or breaks off, for {@link #walk}. */
    private boolean nextElement(Container rows) throws IOException {
        int first = json.peek();
        boolean atNextDocument = rows.hasEntries && !startsLine && first == '{' && json.atLineStart();
        if (first == ']' || first == JsonStream.END || atNextDocument) {
            return false;
        }
        if (rows.hasEntries && !json.accept(',')) {
            refuse(JsonRowReader.notJson("expected , or ] before it"), BadRowEnd.Rule.PAGE_ELEMENT);
        } else {
            rows.hasEntries = true;
            json.peek();
            readRow(BadRowEnd.Rule.PAGE_ELEMENT);
        }
        return true;
    }

    private void readRow(BadRowEnd.Rule rule) throws IOException {
        try {
            scanRow(rule);
        } catch (RowFault tooManyValues) {
            refuse(tooManyValues, rule);
        }
    }

    private void scanRow(BadRowEnd.Rule rule) throws IOException {
        startsLine = json.atLineStart();
        int end;
        int after;
        boolean atLimit;
        do {
            atLimit = window.available() > limits.maxRowBytes();
            end = scanner.scan(
                    window.bytes, window.position, atLimit ? window.position + limits.maxRowBytes() : window.limit);
            after = end >= 0 && startsLine ? JsonScanner.skipSpace(window.bytes, end, window.limit) : -1;
        } while ((end == JsonScanner.INCOMPLETE ? !atLimit : after == window.limit) && json.fill());

        if (end == JsonScanner.TOO_DEEP) {
            refuse(limits.tooDeep(), rule);
        } else if (end == JsonScanner.INCOMPLETE) {
            refuse(atLimit ? limits.tooLarge() : malformed("the body ends before the document does"), rule);
        } else if (end == JsonScanner.MALFORMED) {
            String where = JsonRowReader.position(window, scanner.problemAt(), shape.allowsExcerpts());
            refuse(JsonRowReader.notJson(scanner.problem() + where), rule);
        } else if (after >= 0 && (after == window.limit || window.bytes[after] == '{') && startsPath(row.tokens())) {
            // The line before was cut off just where a row should start, and this is the next document.
            leaveDocument();
            reject(new byte[0], malformed("its line ends before it does"));
        } else {
            row.setJson(window.position, end, fromText);
            window.position = end;
        }
    }

    private boolean startsPath(Tokens value) {
        boolean found = false;
        if (value.kind(Tokens.ROOT) == Kind.OBJECT) {
            for (int name = 1; name < value.count && !found; name = value.next(name + 1)) {
                found = value.name(name).equalsIgnoreCase(path.get(0));
            }
        }
        return found;
    }

    /** Moves on to the next rows, or to the end of a document. */
    private void walk(OutputStream passed) throws IOException {
        json.copyTo(document == null ? null : passed);
        try {
            boolean goesOn = true;
            while (goesOn) {
                goesOn = step(passed);
            }
            json.copyTo(null);
        } catch (MalformedException broken) {
            json.copyTo(null);
            fault = malformed(String.valueOf(broken.getMessage()));
            boolean atNextDocument =
                    window.available() > 0 && window.bytes[window.position] == '{' && json.atLineStart();
            if (refused != null && !atNextDocument) {
                RefusedRows.copy(window, new BadRowEnd(BadRowEnd.Rule.BLOCK), passed);
            }
            leaveDocument();
        }
    }

    /** Enters, passes or leaves one value. Returns false at the rows, and at the end of a document or of the body. */
    private boolean step(OutputStream passed) throws IOException {
        Container top = open.peek();
        if (top == null) {
            ended = json.peekDocument() == JsonStream.END;
            return !ended && enter(0, passed);
        }
        boolean isFirst = !top.hasEntries;
        top.hasEntries = true;
        if (!json.nextEntry(top.isObject, isFirst)) {
            return leave(open.pop(), isFirst);
        } else if (!top.isObject) {
            return enter(top.matched, passed);
        } else if (followsNextField(top)) {
            return enter(top.matched + 1, passed);
        }
        json.passValue();
        return true;
    }

    /** A stream cannot wait for a field of the exact name, so one in another letter case counts if it comes first. */
    private boolean followsNextField(Container object) throws IOException {
        String wanted = path.get(object.matched);
        String name = json.peekName();
        json.passName();
        if (!name.equalsIgnoreCase(wanted)) {
            return false;
        } else if (object.followed == null) {
            object.followed = name;
            return true;
        } else if (name.equals(wanted) || !object.followed.equals(wanted)) {
            findings().foundTwice(wanted);
        }
        return false;
    }

    private boolean enter(int matched, OutputStream passed) throws IOException {
        int first = json.peek();
        if (open.size() == ReadLimits.HIGHEST.maxDepth()) {
            throw new MalformedException("it is nested more than " + open.size() + " levels deep");
        } else if (matched == 0 && first != '[') {
            if (first != '{') {
                throw json.expected("an object");
            }
            document = new PageFindings(shape);
            json.copyTo(passed);
        }
        boolean isEnd = matched == path.size();
        if (first != '{' && first != '[') {
            json.passValue();
            if (isEnd) {
                findings().foundScalar(first == 'n');
            }
            return true;
        }
        if (isEnd) {
            findings().foundRows();
            atLoneRow = first == '{';
        }
        if (!atLoneRow) {
            window.position++;
            open.push(new Container(first == '{', matched));
        }
        return !isEnd;
    }

    private boolean leave(Container closed, boolean wasEmpty) {
        if (closed.isObject && closed.matched == 0) {
            fault = findings().fault();
            document = null;
            return false;
        } else if (!closed.isObject && closed.matched > 0 && wasEmpty) {
            findings().foundRows();
        }
        return true;
    }

    private PageFindings findings() {
        return Objects.requireNonNull(document);
    }

    private void leaveDocument() {
        open.clear();
        document = null;
    }

    private RowFault malformed(String reason) {
        return new RowFault(
                ErrorCode.INVALID_ROW,
                "the document around " + shape.describeRowsPath() + " is not JSON: " + reason + ".");
    }

    private void refuse(RowFault reason, BadRowEnd.Rule rule) throws IOException {
        BadRowEnd end = new BadRowEnd(rule);
        Object cut = refused == null ? new byte[0] : refused.cut(window, end);
        if (refused == null || !window.has(1) || (end.endedAtLine() && !startsLine)) {
            leaveDocument();
        } else if (end.endedAtLine()) {
            // The comma has gone with the bad row.
            open.getFirst().hasEntries = false;
        }
        reject(cut, reason);
    }

    private void reject(Object payload, RowFault reason) {
        row.setOriginal(payload, fromText);
        row.reject(reason);
        ended = refused == null;
    }
}
