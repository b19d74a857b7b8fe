package io.cameliceberg.internal.format.registry;

import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.Descriptors.DescriptorValidationException;
import com.google.protobuf.Descriptors.FileDescriptor;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Links a serialized Protobuf schema with its imports. */
final class ProtobufFiles {
    private final Map<String, FileDescriptor> linked = new HashMap<>();

    private ProtobufFiles() {}

    static FileDescriptor link(SchemaSources sources) throws IOException {
        ProtobufFiles files = new ProtobufFiles();
        try {
            for (Map.Entry<String, String> reference : sources.references().entrySet()) {
                files.linked.put(reference.getKey(), files.link(reference.getKey(), reference.getValue()));
            }
            return files.link("(registered)", sources.text());
        } catch (DescriptorValidationException invalid) {
            throw new IOException(invalid.getMessage(), invalid);
        }
    }

    private FileDescriptor link(String name, String base64) throws IOException, DescriptorValidationException {
        // A registry does not keep a file's name, which is what an import goes by.
        FileDescriptorProto.Builder file = parse(base64).toBuilder().setName(name);
        // Otherwise proto2 would replace bytes that are not UTF-8.
        file.getOptionsBuilder().setJavaStringCheckUtf8(true);
        List<FileDescriptor> imports = new ArrayList<>();
        for (String path : file.getDependencyList()) {
            if (!linked.containsKey(path)) {
                linked.put(path, ProtobufImports.builtIn(path));
            }
            imports.add(linked.get(path));
        }
        return FileDescriptor.buildFrom(file.build(), imports.toArray(FileDescriptor[]::new));
    }

    private static FileDescriptorProto parse(String base64) throws IOException {
        try {
            return FileDescriptorProto.parseFrom(Base64.getDecoder().decode(base64));
        } catch (IllegalArgumentException notBase64) {
            throw new IOException("the registry does not serve Protobuf schemas with format=serialized", notBase64);
        }
    }
}
