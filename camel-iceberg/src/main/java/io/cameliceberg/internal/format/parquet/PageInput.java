package io.cameliceberg.internal.format.parquet;

import java.io.EOFException;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** A part of a page that is read from front to back. Its array has eight spare bytes behind the page. */
final class PageInput {
    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    final byte[] bytes;
    private final int end;
    private int position;

    PageInput(byte[] bytes, int from, int end) {
        this.bytes = bytes;
        this.position = from;
        this.end = end;
    }

    static long longAt(byte[] bytes, int at) {
        return (long) LONGS.get(bytes, at);
    }

    int remaining() {
        return end - position;
    }

    /** Passes over so many bytes, and returns where they start. */
    int take(long length) throws IOException {
        if (length < 0 || length > remaining()) {
            throw new EOFException();
        }
        int start = position;
        position += (int) length;
        return start;
    }

    /** Passes over so many bytes, and returns an input of only those. */
    PageInput split(long length) throws IOException {
        int start = take(length);
        return new PageInput(bytes, start, position);
    }

    PageInput copy() {
        return new PageInput(bytes, position, end);
    }

    /** A little-endian number of up to four bytes. */
    int readInt(int length) throws IOException {
        return (int) (longAt(bytes, take(length)) & ((1L << (Byte.SIZE * length)) - 1));
    }

    /** Seven bits in each byte, the lowest first. */
    long readVarint() throws IOException {
        long value = 0;
        for (int shift = 0; shift < Long.SIZE; shift += 7) {
            byte next = bytes[take(1)];
            value |= (next & 0x7FL) << shift;
            if (next >= 0) {
                return value;
            }
        }
        throw new IOException("A number is too long");
    }

    long readZigZag() throws IOException {
        long value = readVarint();
        return (value >>> 1) ^ -(value & 1);
    }
}
