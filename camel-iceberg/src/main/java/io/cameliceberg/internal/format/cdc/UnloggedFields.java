package io.cameliceberg.internal.format.cdc;

import io.cameliceberg.internal.format.Tokens;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The top-level fields that a source has left out of a change. PostgreSQL logs no large value that an update leaves
 * alone, so the table must supply it.
 *
 * @param unchanged the fields that held Debezium's placeholder, and whose stored values stay
 * @param lacking those of them that are null in the row. The others have their value from {@code before}, which serves
 *     if none is stored
 * @param doubtful null fields of a type for which Debezium has no placeholder, so that null may also mean "unchanged"
 * @param typed false if the event had no schema, so that only the table can tell which null fields are doubtful
 * @param oldKey for the insert that ends a change of the key, the key that the row had. Its tokens are its own
 */
public record UnloggedFields(
        List<String> unchanged,
        List<String> lacking,
        List<String> doubtful,
        boolean typed,
        @Nullable Tokens oldKey) {}
