package io.cameliceberg.internal.format.registry;

import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;

/** Reads the unscaled value that Avro, Protobuf and Kafka Connect keep as big-endian two's complement. */
public final class Decimals {
    /** Far past any column. Printing a number of megabytes would take minutes. */
    private static final int MAX_BYTES = 256;

    private Decimals() {}

    public static BigDecimal of(ByteBuffer unscaled, int scale) throws IOException {
        if (unscaled.remaining() > MAX_BYTES) {
            throw new IOException("a decimal has " + unscaled.remaining() + " bytes");
        }
        byte[] bytes = new byte[unscaled.remaining()];
        unscaled.get(bytes);
        return new BigDecimal(bytes.length == 0 ? BigInteger.ZERO : new BigInteger(bytes), scale);
    }
}
