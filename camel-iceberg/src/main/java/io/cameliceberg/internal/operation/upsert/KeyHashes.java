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
 * The keys of some rows, each in a few bytes. One whole number stands for itself. Any other key is 96 bits of its
 * SHA-256, with a salt so that no sender can search for a collision; among a billion keys the chance of one is 10^-11.
 */
final class KeyHashes {
    private static final byte[] SALT = new byte[16];

    static {
        new SecureRandom().nextBytes(SALT);
    }

    final long[] first;

    /** Empty where the keys stand for themselves. */
    private final int[] second;

    /** Stored rows with a null key, which equals none. */
    private final BitSet keyless = new BitSet(0);

    private int size;
    long least = Long.MAX_VALUE;
    long most = Long.MIN_VALUE;

    KeyHashes(List<Type> types, int capacity) {
        this.first = new long[capacity];
        this.second = new int[bytesEach(types) > Long.BYTES ? capacity : 0];
    }

    static int bytesEach(List<Type> types) {
        return types.size() == 1 && KeyValues.isWhole(types.get(0)) ? Long.BYTES : Long.BYTES + Integer.BYTES;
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
        least = Math.min(least, first[at]);
        most = Math.max(most, first[at]);
    }

    private static ByteBuffer bytes(Object value) {
        if (value instanceof Long number) {
            return ByteBuffer.allocate(Long.BYTES).putLong(0, number);
        } else if (value instanceof ByteBuffer bytes) {
            return bytes.duplicate();
        }
        // Text, or a value whose text is as distinct as it is: a decimal's scale is fixed by its column.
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
