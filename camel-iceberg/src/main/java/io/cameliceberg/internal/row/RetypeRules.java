package io.cameliceberg.internal.row;

import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** What a {@link RowWriter} must ask and tell the table that a row is for, so that a column can follow its values. */
public interface RetypeRules {
    /** The reason for a retype that would change a value which the column has taken. */
    String LOSES_VALUES = "not all of its values fit that type";

    /** The reason if nothing else stands in the way. */
    String NO_EVOLUTION = "schemaEvolution is off";

    /** For values that never change a type, such as a filter's. */
    RetypeRules NONE = retype -> "";

    /** Null if the column may get that type. Otherwise the reason, which follows "since" in a message, or empty text. */
    @Nullable
    String refusal(Retype retype);

    /**
     * Tells of numbers in a row that some retype of their column would change. A retype checks the stored values itself,
     * but cannot see rows that are not committed yet.
     *
     * @throws io.cameliceberg.internal.format.RowFault if the column has just been retyped
     */
    default void noteNumbers(Types.NestedField field, String column, NumberWidth width) {}
}
