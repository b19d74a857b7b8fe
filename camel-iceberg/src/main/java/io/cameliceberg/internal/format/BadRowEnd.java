package io.cameliceberg.internal.format;

/** Finds where a row that the scanner refused ends, a piece of the body at a time, so that reading can go on. */
final class BadRowEnd {
    enum Rule {
        /** At the end of its first line. */
        LINE,
        /** Before the next line that starts an object, as befits one that is laid out over indented lines. */
        BLOCK,
        /** At its closing bracket, or before a line that starts the next object. */
        BRACKETS,
        /** Before the array's next comma or closing bracket. */
        ELEMENT,
        /** As {@link #ELEMENT}, but if it is never closed, before the next line that starts an object. */
        PAGE_ELEMENT,
        /** Nothing after it can be trusted to be a row. */
        BODY
    }

    private Rule rule;
    private long depth;
    private boolean inText;
    private boolean escaped;
    private boolean atLineStart;

    BadRowEnd(Rule rule) {
        this.rule = rule;
    }

    boolean tookWholeBody() {
        return rule == Rule.BODY;
    }

    /** Whether a {@link Rule#PAGE_ELEMENT} was never closed. */
    boolean endedAtLine() {
        return rule == Rule.BLOCK;
    }

    /** The position after the row, or -1 if it goes on past these bytes. */
    int find(byte[] bytes, int from, int to) {
        for (int at = from; at < to && rule != Rule.BODY; at++) {
            byte b = bytes[at];
            boolean lineEnd = b == '\n' || b == '\r';
            if (lineEnd && (rule == Rule.LINE || (inText && rule == Rule.BRACKETS))) {
                return at;
            }
            if ((rule == Rule.BLOCK || rule == Rule.PAGE_ELEMENT) && atLineStart && b == '{') {
                rule = Rule.BLOCK;
                return at;
            }
            if (rule == Rule.LINE || rule == Rule.BLOCK) {
                atLineStart = lineEnd;
                continue;
            }
            if (inText) {
                inText = escaped || b != '"';
                escaped = !escaped && b == '\\';
                rule = lineEnd ? afterBreak() : rule;
            } else if (rule != Rule.BRACKETS ? depth == 0 && (b == ',' || b == ']') : atLineStart && b == '{') {
                return at;
            } else if (b == '{' || b == '[') {
                depth++;
            } else if (b == '}' || b == ']') {
                if (--depth <= 0 && rule == Rule.BRACKETS) {
                    return at + 1;
                }
                rule = depth < 0 ? afterBreak() : rule;
            } else {
                inText = b == '"';
            }
            atLineStart = lineEnd;
        }
        return -1;
    }

    /** The rule once quotes or brackets are out of balance. */
    private Rule afterBreak() {
        return rule == Rule.PAGE_ELEMENT ? Rule.BLOCK : Rule.BODY;
    }
}
