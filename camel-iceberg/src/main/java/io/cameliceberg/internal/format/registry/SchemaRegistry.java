package io.cameliceberg.internal.format.registry;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.format.PayloadFormat;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/** One endpoint's schemas, by id. An id's schema never changes, so only lack of room evicts one. Thread-safe. */
public final class SchemaRegistry {
    private static final int MOST_SCHEMAS = 1000;

    private final RegistryOptions options;
    private final String table;
    private final int capacity;
    /** The least recently used comes first. */
    private final Map<SchemaId, PayloadFormat> formats = new LinkedHashMap<>(16, 0.75f, true);

    public SchemaRegistry(RegistryOptions options, String table) {
        this(options, table, MOST_SCHEMAS);
    }

    SchemaRegistry(RegistryOptions options, String table, int capacity) {
        this.capacity = capacity;
        this.options = options;
        this.table = table;
    }

    public synchronized Optional<PayloadFormat> cached(SchemaId id) {
        return Optional.ofNullable(formats.get(id));
    }

    /** Asks the registry. Empty if it does not know the id, which is not remembered: it may know it soon. */
    public Optional<PayloadFormat> fetch(SchemaId id) {
        if (id.number() < 0) {
            return Optional.empty();
        }
        String act = "Cannot read schema " + id.number() + " for " + table + ": ";
        try {
            SchemaSources sources =
                    SchemaSources.fetch(new RegistryHttp(options, act), id).orElse(null);
            return sources == null ? Optional.empty() : Optional.of(remember(id, compile(sources, act)));
        } catch (IcebergException coded) {
            throw coded;
        } catch (IOException | RuntimeException unusable) {
            // Not a row's fault: every value of this schema would go to the dead letters, though none is damaged.
            throw new IcebergException(
                    ErrorCode.INVALID_OPTION,
                    act + "what schemaRegistryUrl gives for it cannot be used: " + unusable.getMessage(),
                    unusable);
        }
    }

    private synchronized PayloadFormat remember(SchemaId id, PayloadFormat format) {
        formats.put(id, format);
        if (formats.size() > capacity) {
            formats.remove(formats.keySet().iterator().next());
        }
        return format;
    }

    private static PayloadFormat compile(SchemaSources sources, String act) throws IOException {
        return switch (sources.type()) {
            case SchemaSources.AVRO -> new AvroFormat(sources);
            case SchemaSources.JSON -> JsonFormat.of(sources);
            case SchemaSources.PROTOBUF -> protobuf(sources, act);
            default -> throw new IOException("its type is " + sources.type());
        };
    }

    private static PayloadFormat protobuf(SchemaSources sources, String act) throws IOException {
        try {
            return new ProtobufFormat(sources);
        } catch (NoClassDefFoundError missing) {
            String artifact = String.valueOf(missing.getMessage()).contains("com/google/type/")
                    ? "com.google.api.grpc:proto-google-common-protos"
                    : "com.google.protobuf:protobuf-java";
            throw new IcebergException(
                    ErrorCode.MISSING_DEPENDENCY, act + "it needs " + artifact + " on the class path.", missing);
        }
    }
}
