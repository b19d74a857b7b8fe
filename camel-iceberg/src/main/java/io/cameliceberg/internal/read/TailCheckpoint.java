package io.cameliceberg.internal.read;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.iceberg.util.JsonUtil;
import org.jspecify.annotations.Nullable;

/**
 * What a destination table stores about the tail that feeds it, for exactly-once delivery. Every release must read what
 * an earlier one wrote.
 *
 * <p>A route can write to several tables, and be killed between their commits. So after a restart the tail continues
 * from the latest {@code resume} that any of them holds, and each table skips the rows before its own {@code landed}.
 *
 * @param catalog a digest of where the tailed table is, which tells a table that was created again from a namesake
 * @param origin the snapshot at which the tail began, {@link #EMPTY_TABLE} or {@link #UNKNOWN_ORIGIN}. Tails that began
 *     at different snapshots emit the same rows at different positions
 * @param resume the route has dealt with all rows before this, whatever it did with them
 * @param landed this table has the rows before this; null in a checkpoint that was stored with no rows
 */
record TailCheckpoint(
        String catalog,
        long origin,
        TailPosition resume,
        @Nullable TailPosition landed) {
    static final long UNKNOWN_ORIGIN = 0;
    static final long EMPTY_TABLE = -1;

    /** @throws IllegalArgumentException with the reason */
    static TailCheckpoint parse(String text) {
        JsonNode json = TailPosition.readJson(text);
        return new TailCheckpoint(
                JsonUtil.getString("catalog", json),
                JsonUtil.getLong("origin", json),
                TailPosition.of(JsonUtil.get("resume", json)),
                json.has("landed") ? TailPosition.of(json.get("landed")) : null);
    }

    String text() {
        ObjectNode json = JsonUtil.mapper().createObjectNode();
        json.put("catalog", catalog).put("origin", origin).set("resume", resume.json());
        if (landed != null) {
            json.set("landed", landed.json());
        }
        return TailPosition.writeJson(json);
    }
}
