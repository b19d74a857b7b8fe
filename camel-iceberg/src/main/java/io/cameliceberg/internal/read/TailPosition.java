package io.cameliceberg.internal.read;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.UncheckedIOException;
import org.apache.iceberg.util.JsonUtil;
import org.jspecify.annotations.Nullable;

/**
 * How far a tail has read. It is stored as JSON in users' repositories, so every release must read what an earlier one
 * wrote.
 *
 * @param table the table's UUID. A position that someone wrote out may lack it
 * @param snapshot the last that was emitted or, with {@code rest}, begun. Null before the table's first
 * @param sequence the snapshot's sequence number; 0 if that is not known
 * @param records how many records the snapshot's data files hold; -1 if that is not known
 */
record TailPosition(
        @Nullable String table,
        @Nullable Long snapshot,
        long sequence,
        long records,
        @Nullable Remainder remainder) {
    private static final int VERSION = 1;

    /** Only a position among a snapshot's changes has this version, so earlier releases can read all others. */
    private static final int CHANGES_VERSION = 2;

    /** ASCII, since Camel's file repository writes in the platform's charset. */
    private static final ObjectMapper JSON = JsonMapper.builder()
            .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .build();

    /** Which rows of a snapshot are emitted. */
    enum Scope {
        /** All that it holds. */
        WHOLE,
        /** Those that it, an append, added. */
        ADDED,
        /** Its {@link ChangeList}. */
        CHANGES
    }

    /**
     * What is left of a snapshot.
     *
     * @param next the first row that is left
     */
    record Remainder(Scope scope, RowPosition next) {}

    /** @throws IllegalArgumentException with the reason */
    static TailPosition parse(String text) {
        return of(readJson(text));
    }

    static JsonNode readJson(String text) {
        try {
            return JSON.readTree(text);
        } catch (JsonProcessingException malformed) {
            throw new IllegalArgumentException("It is not JSON", malformed);
        }
    }

    static TailPosition of(JsonNode json) {
        int version = JsonUtil.getInt("version", json);
        if (version != VERSION && version != CHANGES_VERSION) {
            throw new IllegalArgumentException(
                    "This release reads only version " + VERSION + " and version " + CHANGES_VERSION);
        }
        String table = JsonUtil.getStringOrNull("table", json);
        long sequence = json.path("sequence").asLong(0);
        long records = json.path("records").asLong(-1);
        JsonNode next = version == CHANGES_VERSION ? JsonUtil.get("next", json) : json.get("next");
        if (next == null) {
            boolean beforeFirst = json.path("snapshot").isNull();
            return new TailPosition(
                    table, beforeFirst ? null : JsonUtil.getLong("snapshot", json), sequence, records, null);
        }
        Remainder remainder = version == CHANGES_VERSION ? changesFrom(next) : rowsFrom(next);
        return new TailPosition(table, JsonUtil.getLong("snapshot", json), sequence, records, remainder);
    }

    private static Remainder rowsFrom(JsonNode next) {
        RowPosition rowPosition = new RowPosition(
                JsonUtil.getLong("sequence", next), JsonUtil.getString("file", next), JsonUtil.getLong("row", next));
        return new Remainder(JsonUtil.getBool("whole", next) ? Scope.WHOLE : Scope.ADDED, rowPosition);
    }

    private static Remainder changesFrom(JsonNode next) {
        long number = JsonUtil.getLong("change", next);
        if (number < 0) {
            throw new IllegalArgumentException("The number of a change cannot be negative");
        }
        return new Remainder(Scope.CHANGES, RowPosition.ofChange(number));
    }

    boolean isAmongChanges() {
        return remainder != null && remainder.scope() == Scope.CHANGES;
    }

    String text() {
        return writeJson(json());
    }

    ObjectNode json() {
        ObjectNode json = JSON.createObjectNode().put("version", isAmongChanges() ? CHANGES_VERSION : VERSION);
        json.put("table", table);
        if (sequence > 0) {
            json.put("sequence", sequence).put("records", records);
        }
        json.put("snapshot", snapshot);
        if (remainder != null && isAmongChanges()) {
            json.putObject("next").put("change", remainder.next().row());
        } else if (remainder != null) {
            json.putObject("next")
                    .put("whole", remainder.scope() == Scope.WHOLE)
                    .put("sequence", remainder.next().sequence())
                    .put("file", remainder.next().file())
                    .put("row", remainder.next().row());
        }
        return json;
    }

    static String writeJson(JsonNode json) {
        try {
            return JSON.writeValueAsString(json);
        } catch (JsonProcessingException impossible) {
            throw new UncheckedIOException(impossible);
        }
    }
}
