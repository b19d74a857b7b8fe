package io.cameliceberg.internal.format.registry;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.InvalidProtocolBufferException;
import io.cameliceberg.internal.format.PayloadFormat;
import io.cameliceberg.internal.format.RowBuilder;
import io.cameliceberg.internal.format.WriterSchema;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** A Protobuf message, after the indexes that say which of its file's message types it has. */
final class ProtobufFormat implements PayloadFormat {
    /** A level of a {@code google.protobuf.Struct} is three messages: itself, an entry and a value. */
    private static final int MESSAGES_PER_LEVEL = 3;
    /** The parser recurses, with several frames for each message. */
    private static final int DEEPEST_MESSAGE = 300;

    private final FileDescriptor file;
    private final Map<Descriptor, WriterSchema> columns = new ConcurrentHashMap<>();

    ProtobufFormat(SchemaSources sources) throws IOException {
        this.file = ProtobufFiles.link(sources);
    }

    @Override
    public void decode(byte[] value, int from, RowBuilder row) throws IOException {
        CodedInputStream input = CodedInputStream.newInstance(value, from, value.length - from);
        input.setRecursionLimit(Math.min(DEEPEST_MESSAGE, MESSAGES_PER_LEVEL * (row.maxDepth() + 1)));
        Descriptor type = messageType(input);
        DynamicMessage message;
        try {
            message = DynamicMessage.parseFrom(type, input);
        } catch (InvalidProtocolBufferException damaged) {
            // Only its text tells this failure from the others.
            if (String.valueOf(damaged.getMessage()).contains("levels of nesting")) {
                throw row.tooDeep();
            }
            throw damaged;
        }
        // The parser stops, with no complaint, at the end of a group that never began.
        input.checkLastTagWas(0);
        new ProtobufTokens(row).message(message);
        row.describe(columns.computeIfAbsent(type, ProtobufColumns::of));
    }

    /** A count and as many indexes, each into the types nested in the last, all zigzag. No index means the first type. */
    private Descriptor messageType(CodedInputStream input) throws IOException {
        int count = input.readSInt32();
        if (count < 0) {
            throw new IOException("it has " + count + " message indexes");
        }
        Descriptor type = pick(file.getMessageTypes(), count == 0 ? 0 : input.readSInt32());
        for (int level = 1; level < count; level++) {
            type = pick(type.getNestedTypes(), input.readSInt32());
        }
        return type;
    }

    private static Descriptor pick(List<Descriptor> types, int index) throws IOException {
        if (index < 0 || index >= types.size()) {
            throw new IOException("the schema has no message at index " + index);
        }
        return types.get(index);
    }
}
