package io.cameliceberg.internal.format;

/**
 * What a token is. Every scalar but {@link #BYTES} is held as its UTF-8 text, whether it came from JSON or from a Java
 * value, so one set of rules serves both. The kinds after {@link #ARRAY} come only from Java values.
 */
public enum Kind {
    NULL,
    BOOLEAN,
    /** A number with no point and no exponent. */
    INTEGER,
    /** Any other number; also {@code NaN} and the infinities. */
    FRACTION,
    TEXT,
    OBJECT,
    ARRAY,
    BYTES,
    DECIMAL,
    TIMESTAMPTZ,
    /**
     * A wall time or, if its text ends in {@code Z}, a {@code java.sql.Timestamp} of unknown origin. That one is an
     * instant, but in a column without a zone it is the wall time that the JVM's zone gave it.
     */
    TIMESTAMP,
    DATE,
    TIME,
    UUID,
    /** Bytes that are valid UTF-8, and so suit a string column and a binary one alike. */
    TEXT_OR_BYTES,
    /** JSON from a database's column of that type: text in a string column, and its value in any other. */
    JSON;

    public boolean isNumber() {
        return this == INTEGER || this == FRACTION || this == DECIMAL;
    }

    public boolean isContainer() {
        return this == OBJECT || this == ARRAY;
    }
}
