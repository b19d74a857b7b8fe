package io.cameliceberg.internal.format.parquet;

import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.Type;

/** Finds the lists and maps in a file's schema, in every layout that Parquet allows. */
public final class FileLayouts {
    private FileLayouts() {}

    public static boolean isRepeated(Type type) {
        return type.isRepetition(Type.Repetition.REPEATED);
    }

    public static boolean isList(Type type) {
        return type.getLogicalTypeAnnotation() instanceof LogicalTypeAnnotation.ListLogicalTypeAnnotation
                && wrapsRepeatedField(type);
    }

    /** Old writers gave the outer group the annotation that is meant for the inner one. */
    public static boolean isMap(Type type) {
        LogicalTypeAnnotation logical = type.getLogicalTypeAnnotation();
        return (logical instanceof LogicalTypeAnnotation.MapLogicalTypeAnnotation
                        || logical instanceof LogicalTypeAnnotation.MapKeyValueTypeAnnotation)
                && wrapsRepeatedField(type)
                && !type.asGroupType().getType(0).isPrimitive();
    }

    private static boolean wrapsRepeatedField(Type type) {
        return !type.isPrimitive()
                && type.asGroupType().getFieldCount() == 1
                && isRepeated(type.asGroupType().getType(0));
    }

    /** Whether the repeated field of a list is itself the element, by Parquet's rules for backward compatibility. */
    public static boolean hasTwoLevels(GroupType list) {
        Type repeated = list.getType(0);
        return repeated.isPrimitive()
                || repeated.asGroupType().getFieldCount() != 1
                || isRepeated(repeated.asGroupType().getType(0))
                || repeated.getName().equals("array")
                || repeated.getName().equals(list.getName() + "_tuple");
    }
}
