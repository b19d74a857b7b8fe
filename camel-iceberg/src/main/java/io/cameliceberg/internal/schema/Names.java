package io.cameliceberg.internal.schema;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** How a name is matched to a column: exactly, or else in another letter case. */
public final class Names {
    /** The column for the fields and values that have no other. */
    public static final String RESCUED = "_rescued";

    /** Every commit writes each name once for each schema. */
    public static final int MAX_NAME_LENGTH = 1000;

    /** Inference makes a new struct for each column that it adds, so only the latest are worth keeping. */
    private static final int MAX_INDEXED_TYPES = 256;

    private static final LoadingCache<Type, Map<String, NestedField>> BY_FOLDED_NAME = Caffeine.newBuilder()
            .weakKeys()
            .maximumSize(MAX_INDEXED_TYPES)
            .executor(Runnable::run)
            .build(Names::indexByFoldedName);

    private Names() {}

    /** Whether a field of this name can get a column. */
    public static boolean suitsAColumn(String name) {
        return !name.isEmpty() && name.length() <= MAX_NAME_LENGTH;
    }

    /** The form in which Iceberg, and the engines through it, compare names. */
    public static String fold(String name) {
        return name.toLowerCase(Locale.ROOT);
    }

    /**
     * Finds a field of a struct, list or map in constant time, or returns null. Iceberg's own look-up that ignores
     * letter case fails on a struct that has both {@code id} and {@code ID}.
     */
    public static @Nullable NestedField find(@Nullable Type type, String name) {
        if (type == null || !type.isNestedType()) {
            return null;
        }
        NestedField exact = type.isStructType() ? type.asStructType().field(name) : null;
        return exact != null ? exact : BY_FOLDED_NAME.get(type).get(fold(name));
    }

    private static Map<String, NestedField> indexByFoldedName(Type type) {
        Map<String, NestedField> fields = new HashMap<>();
        type.asNestedType().fields().forEach(field -> fields.putIfAbsent(fold(field.name()), field));
        return fields;
    }
}
