package io.cameliceberg.internal.schema;

import java.util.List;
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
 */
public record InferenceOptions(
        Types.StructType declared,
        boolean numbersAsDoubles,
        boolean infersTimestamps,
        List<List<String>> timeSources,
        boolean hasEpochUnit,
        boolean rejectsOtherTimes,
        boolean rescues,
        boolean rescuesUnknownFields) {}
