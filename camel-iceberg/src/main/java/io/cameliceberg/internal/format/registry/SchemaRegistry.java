package io.cameliceberg.internal.format.registry;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.format.PayloadFormat;
import java.io.IOException;
import java.util.Optional;

/** One endpoint's schemas, by id. An id's schema never changes, so only lack of room evicts one. Thread-safe. */
public final class SchemaRegistry {
    private static final int MAX_SCHEMAS = 1000;

    private final RegistryOptions options;
    private final String table;
    private final Cache<SchemaId, PayloadFormat> formats;

    public SchemaRegistry(RegistryOptions options, String table) {
        this(options, table, MAX_SCHEMAS);
    }

    SchemaRegistry(RegistryOptions options, String table, int capacity) {
        this.formats = Caffeine.newBuilder()
                .maximumSize(capacity)
                .executor(Runnable::run)
                .build();
        this.options = options;
        this.table = table;
    }

    public Optional<PayloadFormat> cached(SchemaId id) {
        return Optional.ofNullable(formats.getIfPresent(id));
    }

    /** Asks the registry. Empty if it does not know the id, which is not remembered: it may know it soon. */
    public Optional<PayloadFormat> fetch(SchemaId id) {
        if (id.number() < 0) {
            return Optional.empty();
        }
        String errorPrefix = "Cannot read schema " + id.number() + " for " + table + ": ";
        try {
            SchemaSources sources = SchemaSources.fetch(new RegistryHttp(options, errorPrefix), id)
                    .orElse(null);
            if (sources == null) {
                return Optional.empty();
            }
            PayloadFormat format = compile(sources, errorPrefix);
            formats.put(id, format);
            return Optional.of(format);
        } catch (IcebergException coded) {
            throw coded;
        } catch (IOException | RuntimeException unusable) {
            // Not a row's fault: every value of this schema would go to the dead letters, though none is damaged.
            throw new IcebergException(
                    ErrorCode.INVALID_OPTION,
                    errorPrefix + "what schemaRegistryUrl gives for it cannot be used: " + unusable.getMessage(),
                    unusable);
        }
    }

    private static PayloadFormat compile(SchemaSources sources, String errorPrefix) throws IOException {
        return switch (sources.type()) {
            case SchemaSources.AVRO -> new AvroFormat(sources);
            case SchemaSources.JSON -> JsonFormat.of(sources);
            case SchemaSources.PROTOBUF -> protobuf(sources, errorPrefix);
            default -> throw new IOException("its type is " + sources.type());
        };
    }

    private static PayloadFormat protobuf(SchemaSources sources, String errorPrefix) throws IOException {
        try {
            return new ProtobufFormat(sources);
        } catch (NoClassDefFoundError missing) {
            String artifact = String.valueOf(missing.getMessage()).contains("com/google/type/")
                    ? "com.google.api.grpc:proto-google-common-protos"
                    : "com.google.protobuf:protobuf-java";
            throw new IcebergException(
                    ErrorCode.MISSING_DEPENDENCY,
                    errorPrefix + "it needs " + artifact + " on the class path.",
                    missing);
        }
    }
}
