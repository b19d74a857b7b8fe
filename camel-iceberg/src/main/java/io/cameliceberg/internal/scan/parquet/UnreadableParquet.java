package io.cameliceberg.internal.scan.parquet;

/** Thrown when a Parquet file cannot be read without changing a value. The caller adds the file and the error code. */
public final class UnreadableParquet extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private static final String REPLACE = "Replace the file with the engine that wrote it";

    private final String cure;
    private final boolean onlyNanoseconds;

    /** @param reason completes "Cannot read FILE: " */
    UnreadableParquet(String reason) {
        this(reason, false);
    }

    /** @param change what to do to the table, so that the file can stay */
    UnreadableParquet(String reason, String change) {
        super(reason);
        this.cure = change;
        this.onlyNanoseconds = false;
    }

    /** For a file that is damaged, encrypted, or compressed by a codec that is not on the class path. */
    UnreadableParquet(RuntimeException undecodable) {
        super("it cannot be decoded (" + undecodable.getMessage() + ")", undecodable);
        this.cure = REPLACE;
        this.onlyNanoseconds = false;
    }

    UnreadableParquet(String reason, boolean onlyNanoseconds) {
        super(reason);
        this.cure = REPLACE;
        this.onlyNanoseconds = onlyNanoseconds;
    }

    /** A sentence, without its full stop. */
    public String cure() {
        return cure;
    }

    /** Whether the value can be read, but has digits that a copy would lose. */
    public boolean onlyNanoseconds() {
        return onlyNanoseconds;
    }
}
