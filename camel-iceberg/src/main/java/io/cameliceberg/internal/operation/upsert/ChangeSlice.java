package io.cameliceberg.internal.operation.upsert;

import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** As many changes as can be applied together in memory, with their keys taken out of the buffers. */
final class ChangeSlice {
    final ChangeBuffer changes;
    final KeyColumns keying;
    final KeyHashes codes;
    final KeySet keys;

    /** For each key column, its value in each change. */
    private final List<@Nullable Object[]> keyColumns = new ArrayList<>();

    private final @Nullable Object[] orders;

    ChangeSlice(ChangeBuffer changes) {
        this.changes = changes;
        this.keying = changes.keying;
        keying.keyIds.forEach(id -> keyColumns.add(KeyValues.of(changes.keys, keying.keySchema, id)));
        this.orders =
                keying.orderId == null ? new Object[0] : KeyValues.of(changes.keys, keying.keySchema, keying.orderId);
        this.codes = new KeyHashes(
                keying.keyIds.stream().map(keying.schema::findType).toList(), changes.count());
        MessageDigest digest = KeyHashes.newDigest();
        @Nullable Object[] key = new Object[keyColumns.size()];
        for (int change = 0; change < changes.count(); change++) {
            for (int part = 0; part < key.length; part++) {
                key[part] = keyPart(change, part);
            }
            codes.add(key, digest);
        }
        this.keys = new KeySet(codes);
    }

    /** Splits changes into rounds. One is in memory at a time, also where they have been spilled. */
    static Iterator<ChangeSlice> of(List<ChangeBuffer> all, long workBytes) {
        Iterator<ChangeBuffer> chunks =
                all.stream().filter(chunk -> chunk.count() > 0).iterator();
        return new Iterator<>() {
            private @Nullable ChangeBuffer ahead;

            @Override
            public boolean hasNext() {
                return ahead != null || chunks.hasNext();
            }

            @Override
            public ChangeSlice next() {
                ChangeBuffer round = ahead == null ? chunks.next().copy() : ahead;
                ahead = null;
                for (long bytes = round.workBytes(); ahead == null && bytes < workBytes && chunks.hasNext(); ) {
                    ChangeBuffer more = chunks.next().copy();
                    if (round.canAppend(more)) {
                        round.append(more);
                        bytes += more.workBytes();
                    } else {
                        ahead = more;
                    }
                }
                return new ChangeSlice(round);
            }
        };
    }

    int count() {
        return changes.count();
    }

    Object keyPart(int change, int part) {
        return Objects.requireNonNull(keyColumns.get(part)[change]);
    }

    /** A row leaves its old key at the time of the change that moves it. */
    @Nullable
    Object order(int change) {
        if (orders.length == 0) {
            return null;
        }
        byte kind = changes.kind(change);
        Object order = orders[kind == ChangeBuffer.OLD_KEY ? change + 1 : change];
        return kind == ChangeBuffer.DELETE && keying.completesRows && isFilledIn(order) ? null : order;
    }

    /** Where PostgreSQL logs only the key of a deleted row, Debezium gives its NOT NULL columns these values. */
    private static boolean isFilledIn(@Nullable Object order) {
        return "".equals(order) || (order instanceof Number number && number.doubleValue() == 0);
    }
}
