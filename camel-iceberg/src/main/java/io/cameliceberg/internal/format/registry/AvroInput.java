package io.cameliceberg.internal.format.registry;

import io.cameliceberg.internal.format.ReadLimits;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.avro.Schema;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;

/** Avro's decoder over one payload, with each length and count checked against the bytes that are really there. */
final class AvroInput {
    /** Nulls and empty records take no bytes, so this many elements are believed without any. */
    private static final int FREE_ELEMENTS = 10_000;

    private static final int MAX_SKIPPED_VALUES = 64 << 20;

    final BinaryDecoder decoder;
    private final byte[] value;
    private final int end;
    private long elementsLeft;
    private int skippedValues;

    AvroInput(byte[] value, int from, int end) {
        this.decoder = DecoderFactory.get().binaryDecoder(value, from, end - from, null);
        this.value = value;
        this.end = end;
        this.elementsLeft = (long) end - from + FREE_ELEMENTS;
    }

    /** The branch of a union, or the symbol of an enum. */
    int choice(int choices) throws IOException {
        long index = decoder.readLong();
        if (index < 0 || index >= choices) {
            throw new IOException("it picks choice " + index + " of a union or enum that has " + choices);
        }
        return (int) index;
    }

    /** The decoder's own method would wrap a number that is too large. */
    int readInt() throws IOException {
        return Math.toIntExact(decoder.readLong());
    }

    /** The decoder's own method would take any other byte as false. */
    boolean readBoolean() throws IOException {
        byte truth = fixed(1).get();
        if (truth != 0 && truth != 1) {
            throw new IOException("a boolean is " + truth);
        }
        return truth == 1;
    }

    ByteBuffer bytes() throws IOException {
        return fixed(decoder.readLong());
    }

    /** A view, not a copy. */
    ByteBuffer fixed(long length) throws IOException {
        int left = left();
        if (length < 0 || length > left) {
            throw new EOFException();
        }
        decoder.skipFixed((int) length);
        return ByteBuffer.wrap(value, end - left, (int) length);
    }

    /** Reads bytes that are Avro in their turn. */
    AvroInput nested() throws IOException {
        ByteBuffer bytes = bytes();
        return new AvroInput(value, bytes.position(), bytes.limit());
    }

    /** The number of elements in the next block of an array or map; 0 at its end. */
    long block() throws IOException {
        long count = decoder.readArrayStart();
        if (count < 0 || count > elementsLeft) {
            throw new IOException("it claims " + count + " elements, more than it can hold");
        }
        elementsLeft -= count;
        return count;
    }

    /** Passes over a value. Avro's own method has no limit for a schema that nests or repeats itself without end. */
    void skip(Schema schema, int depth) throws IOException {
        if (depth > 2 * ReadLimits.HIGHEST.maxDepth() || ++skippedValues > MAX_SKIPPED_VALUES) {
            throw new IOException("a row has too many levels or values");
        }
        switch (schema.getType()) {
            case RECORD -> {
                for (Schema.Field field : schema.getFields()) {
                    skip(field.schema(), depth + 1);
                }
            }
            case ARRAY, MAP -> skipElements(schema, depth);
            case UNION -> skip(schema.getTypes().get(choice(schema.getTypes().size())), depth + 1);
            case STRING, BYTES -> bytes();
            case FIXED -> fixed(schema.getFixedSize());
            case ENUM, INT, LONG -> decoder.readLong();
            case FLOAT -> fixed(Float.BYTES);
            case DOUBLE -> fixed(Double.BYTES);
            case BOOLEAN -> readBoolean();
            case NULL -> {}
        }
    }

    private void skipElements(Schema container, int depth) throws IOException {
        boolean isMap = container.getType() == Schema.Type.MAP;
        for (long count = block(); count > 0; count = block()) {
            for (long i = 0; i < count; i++) {
                if (isMap) {
                    bytes();
                }
                skip(isMap ? container.getValueType() : container.getElementType(), depth + 1);
            }
        }
    }

    int position() throws IOException {
        return end - left();
    }

    void expectEnd() throws IOException {
        if (left() > 0) {
            throw new IOException(left() + " bytes are left over");
        }
    }

    private int left() throws IOException {
        return decoder.inputStream().available();
    }
}
