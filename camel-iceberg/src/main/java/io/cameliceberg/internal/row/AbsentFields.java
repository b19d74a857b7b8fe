package io.cameliceberg.internal.row;

import io.cameliceberg.internal.schema.Names;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;

/**
 * The fields that a partial row leaves out, and whose stored values a merge therefore keeps. Rows with the same fields
 * share one instance, which must not be changed.
 *
 * @param schema the one that the row was written with. A column that the table has gained since is absent too
 * @param ids of columns and of fields in structs. Lists and maps are replaced whole, so it has nothing inside those
 * @param nulls the fields that are null and have no column in that schema. Another writer may just have added or
 *     renamed one
 * @param lacksRequired whether one is required and has no default, so that only a stored row can complete this one
 */
public record AbsentFields(Schema schema, BitSet ids, Set<String> nulls, boolean lacksRequired) {
    /** Stands for the row where the id of a struct is asked for. */
    public static final int ROW_ID = 0;

    private static final int OBJECT_BYTES = 96;

    /** Whether the row's columns hold a meaningless value for this field if it is absent, since they cannot hold null. */
    public static boolean needsStandIn(Types.NestedField field) {
        return field.isRequired() && field.writeDefault() == null;
    }

    /** Whether the row has null under this name, for which its schema has no field in that struct. */
    public boolean hasNull(int structId, String name) {
        return !nulls.isEmpty() && nulls.contains(keyOfNull(structId, name));
    }

    private static String keyOfNull(int structId, String name) {
        return structId + " " + Names.fold(name);
    }

    public int heapBytes() {
        int bytes = OBJECT_BYTES + (ids.size() / Byte.SIZE);
        for (String name : nulls) {
            bytes += OBJECT_BYTES + name.length();
        }
        return bytes;
    }

    /** Notes the absent fields of one row after another. */
    static final class Collector {
        /** Rows may have any combination of fields, so only this much is kept to be shared. */
        private static final int SHARED_BYTES = 32 << 10;

        private final BitSet ids = new BitSet();
        private final Set<String> nulls = new HashSet<>();
        private final Map<AbsentFields, AbsentFields> shared = new HashMap<>();
        private int sharedBytes;
        private boolean lacksRequired;

        void startRow() {
            ids.clear();
            nulls.clear();
            lacksRequired = false;
        }

        void add(Types.NestedField field) {
            ids.set(field.fieldId());
            lacksRequired |= needsStandIn(field);
        }

        void addNull(int structId, String name) {
            nulls.add(keyOfNull(structId, name));
        }

        AbsentFields finishRow(Schema schema) {
            AbsentFields known = shared.get(new AbsentFields(schema, ids, nulls, lacksRequired));
            if (known != null) {
                return known;
            } else if (sharedBytes > SHARED_BYTES) {
                shared.clear();
                sharedBytes = 0;
            }
            AbsentFields made = new AbsentFields(schema, (BitSet) ids.clone(), Set.copyOf(nulls), lacksRequired);
            shared.put(made, made);
            sharedBytes += made.heapBytes();
            return made;
        }
    }
}
