package io.cameliceberg.internal.format.objects;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;

/** A value such as a record's key, which is text in a string column and the same bytes in a binary one. */
public record TextOrBytes(ByteBuffer bytes) {
    public boolean isText() {
        try {
            StandardCharsets.UTF_8.newDecoder().decode(bytes.duplicate());
            return true;
        } catch (CharacterCodingException binary) {
            return false;
        }
    }
}
