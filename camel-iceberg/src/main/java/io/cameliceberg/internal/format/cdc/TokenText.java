package io.cameliceberg.internal.format.cdc;

import io.cameliceberg.internal.format.Kind;
import io.cameliceberg.internal.format.Tokens;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** Text that is looked for among tokens, without making a string of each. */
final class TokenText {
    static final int ABSENT = -1;

    private final byte[] bytes;

    TokenText(String text) {
        this.bytes = text.getBytes(StandardCharsets.UTF_8);
    }

    boolean is(Tokens tokens, int token) {
        int start = tokens.start(token);
        return tokens.length(token) == bytes.length
                && !tokens.kind(token).isContainer()
                && Arrays.equals(bytes, 0, bytes.length, tokens.bytes(token), start, start + bytes.length);
    }

    /** The value of the field with this name; {@link #ABSENT} also if {@code object} is that, or is no object. */
    int in(Tokens tokens, int object) {
        if (object != ABSENT && tokens.kind(object) == Kind.OBJECT) {
            for (int name = object + 1, end = tokens.next(object); name < end; name = tokens.next(name + 1)) {
                if (is(tokens, name)) {
                    return name + 1;
                }
            }
        }
        return ABSENT;
    }

    /** Empty unless the object has a scalar of this name. */
    String textIn(Tokens tokens, int object) {
        int value = in(tokens, object);
        return value == ABSENT || tokens.kind(value).isContainer() ? "" : tokens.text(value);
    }
}
