package io.cameliceberg.internal.format;

import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/** Shortens text and values from a message for an error, on one line. */
public final class Excerpts {
    private static final int LONGEST = 80;
    private static final int LONGEST_RENDERED = 200;

    private Excerpts() {}

    public static String of(String text) {
        StringBuilder shown = new StringBuilder();
        text.codePoints().limit(LONGEST).forEach(c -> shown.appendCodePoint(Character.isISOControl(c) ? ' ' : c));
        return shown.length() < text.length() ? shown + "..." : shown.toString();
    }

    /** A sentence that names an entry of a zip file, if there is one. A long path loses its start. */
    static String ofEntry(@Nullable String path) {
        if (path == null) {
            return "";
        }
        int start = Math.max(0, path.length() - LONGEST);
        return " That is in the zip entry " + (start > 0 ? "..." : "") + of(path.substring(start)) + ".";
    }

    public static String of(Tokens tokens, int token) {
        Kind kind = tokens.kind(token);
        int length = tokens.length(token);
        if (kind == Kind.BYTES) {
            return length + " bytes";
        }
        if (length <= LONGEST_RENDERED) {
            return of(new String(JsonText.of(tokens, token), StandardCharsets.UTF_8));
        }
        if (kind.isContainer()) {
            return kind == Kind.OBJECT ? "an object" : "an array";
        }
        String start = new String(tokens.bytes(token), tokens.start(token), LONGEST_RENDERED, StandardCharsets.UTF_8);
        return of(kind == Kind.TEXT ? '"' + start : start);
    }
}
