package io.cameliceberg.internal.parquet;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import org.apache.iceberg.types.Type;

/** Hashes and compares byte strings eight bytes at a time. */
final class ByteWords {
    private static final VarHandle BIG_ENDIAN =
            MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

    private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;

    private ByteWords() {}

    static long at(byte[] data, int index) {
        return (long) BIG_ENDIAN.get(data, index);
    }

    /** The first eight bytes, padded with zeros. Where two heads differ, unsigned, their strings differ the same way. */
    static long head(byte[] data, int from, int length) {
        if (length >= Long.BYTES) {
            return at(data, from);
        }
        if (from <= data.length - Long.BYTES) {
            return at(data, from) & ~(-1L >>> (Byte.SIZE * length));
        }
        long head = 0;
        for (int i = 0; i < length; i++) {
            head |= (data[from + i] & 0xFFL) << (Byte.SIZE * (Long.BYTES - 1 - i));
        }
        return head;
    }

    /** The last eight bytes, unless the {@link #head} has them all. */
    static long tail(byte[] data, int from, int length) {
        return length > Long.BYTES ? at(data, from + length - Long.BYTES) : 0;
    }

    /** Its high bits are the good ones. */
    static long hash(byte[] data, int from, int length) {
        long mixed = mix(length, head(data, from, length));
        for (int at = Long.BYTES; at < length - Long.BYTES; at += Long.BYTES) {
            mixed = mix(mixed, at(data, from + at));
        }
        return mix(mixed, tail(data, from, length));
    }

    static long mix(long hash, long word) {
        long mixed = hash ^ word;
        return (mixed ^ (mixed >>> 32)) * GOLDEN_RATIO;
    }

    /** What to XOR a head with so that it compares as a signed long. A decimal has its sign there already. */
    static long signFlip(Type type) {
        return type.typeId() == Type.TypeID.DECIMAL ? 0 : Long.MIN_VALUE;
    }

    /** Maps a float's or a double's bits to a long in the order of {@link Double#compare}, and such a long back. */
    static long sortable(long bits) {
        return bits ^ ((bits >> 63) & Long.MAX_VALUE);
    }
}
