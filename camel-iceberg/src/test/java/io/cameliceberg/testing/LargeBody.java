package io.cameliceberg.testing;

import io.cameliceberg.internal.camel.source.stream.SpooledStream;
import java.nio.charset.StandardCharsets;

/** A body that is just too large to be kept in this JVM's heap, and quick to load. */
public final class LargeBody {
    private LargeBody() {}

    /** JSON lines with the ids {@code [from, to)}, and then blank lines. */
    public static byte[] rows(int from, int to) {
        StringBuilder text = new StringBuilder();
        for (int id = from; id < to; id++) {
            text.append("{\"id\":").append(id).append("}\n");
        }
        text.append((" ".repeat(1023) + "\n").repeat((SpooledStream.THRESHOLD_BYTES / 1024) + 1));
        return text.toString().getBytes(StandardCharsets.UTF_8);
    }
}
