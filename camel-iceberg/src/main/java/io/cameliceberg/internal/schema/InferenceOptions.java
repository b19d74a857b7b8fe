package io.cameliceberg.internal.schema;

import java.util.List;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/**
 * The options that decide which type a new column gets.
 *
 * @param declared the option {@code columns}, from {@link DeclaredColumns}
 * @param timeSources the columns under a time transform
 * @param hasEpochUnit whether a number under a time transform is a timestamp
 * @param rejectsOtherTimes whether a row with anything else there is at fault, rather than the transform
 * @param rescues whether a field called {@code _rescued} is ours, and so a string
 * @param rescuesUnknownFields whether a field that can get no column is kept there
 * @param depth the option {@code inferDepth}; 0 if it is off
 * @param formatVersion the table's
 */
public record InferenceOptions(
        Types.StructType declared,
        boolean numbersAsDoubles,
        boolean infersTimestamps,
        List<List<String>> timeSources,
        boolean hasEpochUnit,
        boolean rejectsOtherTimes,
        boolean rescues,
        boolean rescuesUnknownFields,
        int depth,
        int formatVersion) {
    /** Whether an object at this level is kept whole. The row is level 1, and lists do not count as levels. */
    boolean isBelowDepth(int level) {
        return depth > 0 && level > depth;
    }

    /** The column for an object that is kept whole. */
    Type wholeObjectType() {
        return formatVersion >= 3 ? Types.VariantType.get() : Types.StringType.get();
    }
}
