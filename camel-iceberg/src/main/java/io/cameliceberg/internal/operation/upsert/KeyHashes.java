package io.cameliceberg.internal.operation.upsert;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.security.SecureRandom;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/**
 * The keys of some rows, in 8 or 12 bytes each. A single integer or time is stored as it is. Any other key is 96 bits
 * of its SHA-256, salted so that no sender can search for a collision. Among a billion keys, the chance of one is
 * 10^-11.
 */
final class KeyHashes {
    private static final byte[] SALT = new byte[16];

    static {
        new SecureRandom().nextBytes(SALT);
    }

    final long[] first;

    /** The last 32 bits of each hash. Empty where the keys are stored as they are. */
    private final int[] second;

    /** The stored rows with a null in their key, which matches no change. */
    private final BitSet keyless = new BitSet(0);

    private int size;
    long min = Long.MAX_VALUE;
    long max = Long.MIN_VALUE;

    KeyHashes(List<Type> types, int capacity) {
        this.first = new long[capacity];
        this.second = new int[bytesEach(types) > Long.BYTES ? capacity : 0];
    }

    static int bytesEach(List<Type> types) {
        return types.size() == 1 && KeyValues.isLong(types.get(0)) ? Long.BYTES : Long.BYTES + Integer.BYTES;
    }

    static MessageDigest newDigest() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError("Every JDK has SHA-256", e);
        }
    }

    void add(@Nullable Object[] key, MessageDigest digest) {
        int at = size++;
        for (Object part : key) {
            if (part == null) {
                keyless.set(at);
                return;
            }
        }
        if (second.length == 0) {
            first[at] = (Long) Objects.requireNonNull(key[0]);
        } else {
            digest.update(SALT);
            for (Object part : key) {
                ByteBuffer bytes = bytes(Objects.requireNonNull(part));
                digest.update(ByteBuffer.allocate(Integer.BYTES).putInt(0, bytes.remaining()));
                digest.update(bytes);
            }
            ByteBuffer hash = ByteBuffer.wrap(digest.digest());
            first[at] = hash.getLong();
            second[at] = hash.getInt();
        }
        min = Math.min(min, first[at]);
        max = Math.max(max, first[at]);
    }

    private static ByteBuffer bytes(Object value) {
        if (value instanceof Long number) {
            return ByteBuffer.allocate(Long.BYTES).putLong(0, number);
        } else if (value instanceof ByteBuffer bytes) {
            return bytes.duplicate();
        }
        // Text, or a value whose text is unique, such as a decimal: its column fixes the scale.
        return ByteBuffer.wrap(value.toString().getBytes(StandardCharsets.UTF_8));
    }

    int size() {
        return size;
    }

    int second(int row) {
        return second.length == 0 ? 0 : second[row];
    }

    boolean hasKey(int row) {
        return !keyless.get(row);
    }
}
