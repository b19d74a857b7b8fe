package io.cameliceberg.internal.commit;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * Landed keys, stored as table properties: {@code camel-iceberg.idempotency.v2.<branch>.<hash>} holds a {@link CommitStamp},
 * and for some keys a hash of their message. Tables outlive releases, so a change of format needs a new version.
 *
 * <p>A {@code v1} property holds only its expiry. It counts until then, since no rollback can be told from it.
 */
final class IdempotencyKeys {
    private static final String PREFIX = "camel-iceberg.idempotency.v2.";
    private static final String V1_PREFIX = "camel-iceberg.idempotency.v1.";

    private IdempotencyKeys() {}

    static boolean hasLanded(TableMetadata table, String branch, String value, long now) {
        String content = landedContent(table, branch, value, now);
        return content != null && !differs(content, value);
    }

    /** Refuses a message whose key has landed with another message, which it would otherwise be dropped for. */
    static void checkContent(String name, TableMetadata table, String branch, String value, long now) {
        String content = IdempotencyKey.contentOf(value).isEmpty() ? null : landedContent(table, branch, value, now);
        if (content != null && differs(content, value)) {
            throw new IcebergException(
                    ErrorCode.INVALID_OPTION,
                    "Cannot write to " + name + ": idempotencyKey is the constant " + IdempotencyKey.keyOf(value)
                            + ", which has landed with other rows, so these would be dropped as a duplicate. Give an"
                            + " expression that differs for each load, such as ${header.loadId}.");
        }
    }

    private static boolean differs(String landedContent, String value) {
        String content = IdempotencyKey.contentOf(value);
        return !landedContent.isEmpty() && !content.isEmpty() && !content.equals(landedContent);
    }

    /** Null if the key has not landed, and empty if it was stored with no hash of its message. */
    private static @Nullable String landedContent(TableMetadata table, String branch, String value, long now) {
        String key = IdempotencyKey.keyOf(value);
        String stored = table.properties().get(CommitStamp.property(PREFIX, branch, key));
        CommitStamp landed = stored == null ? null : CommitStamp.parse(stored);
        if (stored != null && landed != null && landed.holds(table, branch, now)) {
            String[] fields = stored.split(",", 4);
            return fields.length == 4 ? fields[3] : "";
        }
        String expiry = table.properties().get(CommitStamp.property(V1_PREFIX, branch, key));
        return expiry == null || hasExpired(expiry, now) ? null : "";
    }

    /** Adds the keys to a change that has just moved the branch, and takes away those that count no more. */
    static TableMetadata store(
            TableMetadata base, TableMetadata change, String branch, List<IdempotencyKey> keys, long now) {
        Map<String, String> added = new HashMap<>();
        for (IdempotencyKey key : keys) {
            String content = IdempotencyKey.contentOf(key.value());
            added.put(
                    CommitStamp.property(PREFIX, branch, IdempotencyKey.keyOf(key.value())),
                    CommitStamp.in(change, branch, key.window(), now).text()
                            + (content.isEmpty() ? "" : "," + content));
        }
        Set<String> removed = CommitStamp.obsolete(base, PREFIX, branch, now);
        base.properties().forEach((name, expiry) -> {
            if (name.startsWith(V1_PREFIX)
                    && hasExpired(expiry, now)
                    && CommitStamp.mayRemove(base, V1_PREFIX, branch, name)) {
                removed.add(name);
            }
        });
        removed.removeAll(added.keySet());
        return TableMetadata.buildFrom(change)
                .removeProperties(removed)
                .setProperties(added)
                .build();
    }

    private static boolean hasExpired(String expiry, long now) {
        try {
            return Long.parseLong(expiry) <= now;
        } catch (NumberFormatException e) {
            // We did not write it, so it is no proof that any rows landed.
            return true;
        }
    }
}
