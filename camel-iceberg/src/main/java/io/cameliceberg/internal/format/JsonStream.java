package io.cameliceberg.internal.format;

import java.io.IOException;
import java.io.OutputStream;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * Steps through JSON of any size without holding it, and can copy the bytes that it passes. It checks the structure, but
 * not the spelling of the numbers, words and escapes that it passes over.
 */
final class JsonStream {
    static final int END = -1;

    /** A level costs one bit, and this keeps a body of brackets from filling the heap. */
    private static final int MAX_DEPTH = 1 << 20;

    private static final int LONGEST_NAME = 64 << 10;

    /** The window is left at the byte that is at fault. */
    static final class MalformedException extends IOException {
        private static final long serialVersionUID = 1L;

        MalformedException(String reason) {
            super(reason);
        }
    }

    private final ByteWindow window;
    private final Tokens text = new Tokens();
    private final JsonScanner scanner = new JsonScanner(text, 0);

    /** For each container that {@link #passValue} has open, whether it is an object. */
    private final BitSet objects = new BitSet();

    private @Nullable OutputStream copy;
    private int uncopied;
    private byte beforeWindow;

    JsonStream(ByteWindow window) {
        this.window = window;
    }

    /** From here on, the bytes that are passed go there. Null ends the copying, which others must not read on without. */
    void copyTo(@Nullable OutputStream out) throws IOException {
        if (copy != null) {
            copy.write(window.bytes, uncopied, window.position - uncopied);
        }
        copy = out;
        uncopied = window.position;
    }

    /** As {@link ByteWindow#fill}. */
    boolean fill() throws IOException {
        copyTo(copy);
        beforeWindow = previous();
        boolean filled = window.fill();
        uncopied = window.position;
        return filled;
    }

    private byte previous() {
        return window.position == 0 ? beforeWindow : window.bytes[window.position - 1];
    }

    boolean atLineStart() {
        return previous() == '\n' || previous() == '\r';
    }

    private boolean has(int count) throws IOException {
        while (window.available() < count) {
            if (!fill()) {
                return false;
            }
        }
        return true;
    }

    /** Passes white space, and returns the byte after it, or {@link #END}. */
    int peek() throws IOException {
        while (has(1)) {
            window.position = JsonScanner.skipSpace(window.bytes, window.position, window.limit);
            if (window.available() > 0) {
                return window.bytes[window.position] & 0xFF;
            }
        }
        return END;
    }

    /** As {@link #peek}, but also passes byte order marks, with which a document may start. */
    int peekDocument() throws IOException {
        while (peek() == 0xEF
                && has(3)
                && window.bytes[window.position + 1] == (byte) 0xBB
                && window.bytes[window.position + 2] == (byte) 0xBF) {
            window.position += 3;
        }
        return peek();
    }

    /** Takes this mark, if it comes next. */
    boolean accept(char mark) throws IOException {
        boolean found = peek() == mark;
        window.position += found ? 1 : 0;
        return found;
    }

    /** Takes the comma before a container's next field or element, and returns true. Or it takes the closing bracket. */
    boolean nextEntry(boolean inObject, boolean isFirst) throws IOException {
        if (accept(inObject ? '}' : ']')) {
            return false;
        } else if (!isFirst && !accept(',')) {
            throw expected(inObject ? ", or }" : ", or ]");
        }
        return true;
    }

    MalformedException expected(String what) throws IOException {
        return new MalformedException(peek() == END ? "the body ends before the document does" : "expected " + what);
    }

    /** The name that comes next, which is not taken. Empty if it is malformed, or longer than any option's. */
    String peekName() throws IOException {
        Tokens name = peekText(LONGEST_NAME);
        return name == null ? "" : name.name(Tokens.ROOT);
    }

    /** The text that comes next, which is not taken; null if there is none within so many bytes. */
    @Nullable
    Tokens peekText(int maxBytes) throws IOException {
        if (peek() != '"') {
            return null;
        }
        int end;
        do {
            end = scanner.scan(window.bytes, window.position, window.position + Math.min(maxBytes, window.available()));
        } while (end == JsonScanner.INCOMPLETE && window.available() < maxBytes && fill());
        return end < 0 ? null : text;
    }

    /** Passes a name and its colon. */
    void passName() throws IOException {
        if (!accept('"')) {
            throw expected("a name in double quotes");
        }
        passRestOfText();
        if (!accept(':')) {
            throw expected(":");
        }
    }

    void passValue() throws IOException {
        int depth = 0;
        do {
            boolean isObject = accept('{');
            boolean opens = isObject || accept('[');
            if (opens && depth == MAX_DEPTH) {
                throw new MalformedException("it is nested more than " + MAX_DEPTH + " levels deep");
            } else if (opens) {
                objects.set(depth++, isObject);
            } else if (accept('"')) {
                passRestOfText();
            } else {
                passWord();
            }
            for (boolean isFirst = opens; depth > 0 && !nextEntry(objects.get(depth - 1), isFirst); isFirst = false) {
                depth--;
            }
            if (depth > 0 && objects.get(depth - 1)) {
                passName();
            }
        } while (depth > 0);
    }

    private void passRestOfText() throws IOException {
        while (has(1)) {
            window.position = JsonStrings.skipPlain(window.bytes, window.position, window.limit);
            byte stop = window.available() == 0 ? -1 : window.bytes[window.position];
            if (stop >= 0 && stop < ' ') {
                throw new MalformedException(
                        stop == '\n' || stop == '\r' ? "the line ends inside text" : "text holds a control character");
            }
            window.position += Math.min(1, window.available());
            if (stop == '"') {
                return;
            } else if (stop == '\\' && has(1) && window.bytes[window.position] >= ' ') {
                window.position++;
            }
        }
        throw expected("a closing quote");
    }

    /** A number, or a word such as {@code null}. */
    private void passWord() throws IOException {
        if (!isInWord(peek())) {
            throw expected("a value");
        }
        while (has(1) && isInWord(window.bytes[window.position])) {
            window.position++;
        }
    }

    private static boolean isInWord(int b) {
        return (b >= '0' && b <= '9') || ((b | 0x20) >= 'a' && (b | 0x20) <= 'z') || b == '-' || b == '+' || b == '.';
    }
}
