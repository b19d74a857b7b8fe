package io.cameliceberg.internal.operation.upsert;

import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** As many changes as the commit can apply at once within its memory, with their keys as Java values. */
final class ChangeSlice {
    final ChangeBuffer changes;
    final KeyColumns keyColumns;
    final KeyHashes hashes;
    final KeySet keys;

    /** For each key column, its value in each change. */
    private final List<@Nullable Object[]> keyValues = new ArrayList<>();

    /** The same for {@link KeyColumns#sourceKeyIds}. Empty if the slice has no delete, since only those need them. */
    final List<@Nullable Object[]> sourceKeys = new ArrayList<>(0);

    private final @Nullable Object[] orders;

    ChangeSlice(ChangeBuffer changes) {
        this.changes = changes;
        this.keyColumns = changes.keyColumns;
        keyColumns.keyIds.forEach(id -> keyValues.add(KeyValues.of(changes.keys, keyColumns.keySchema, id)));
        if (!keyColumns.sourceKeyIds.isEmpty()
                && IntStream.range(0, changes.count()).anyMatch(change -> changes.kind(change) != ChangeBuffer.PUT)) {
            keyColumns.sourceKeyIds.forEach(id -> sourceKeys.add(KeyValues.of(changes.keys, keyColumns.keySchema, id)));
        }
        this.orders = keyColumns.orderId == null
                ? new Object[0]
                : KeyValues.of(changes.keys, keyColumns.keySchema, keyColumns.orderId);
        int withKeys = keyColumns.isKeyless() ? 0 : changes.count();
        this.hashes = new KeyHashes(
                keyColumns.keyIds.stream().map(keyColumns.schema::findType).toList(), withKeys);
        MessageDigest digest = KeyHashes.newDigest();
        @Nullable Object[] key = new Object[keyValues.size()];
        for (int change = 0; change < withKeys; change++) {
            for (int part = 0; part < key.length; part++) {
                key[part] = keyPart(change, part);
            }
            hashes.add(key, digest);
        }
        this.keys = new KeySet(hashes);
    }

    /**
     * Cuts changes into slices. Only one is on the heap at a time, which matters where the buffers were spilled.
     *
     * @param copy gives a buffer's changes on the heap, in a buffer that the slice may add to
     */
    static Iterator<ChangeSlice> of(List<ChangeBuffer> all, UnaryOperator<ChangeBuffer> copy, long workBytes) {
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
                ChangeBuffer slice = ahead == null ? copy.apply(chunks.next()) : ahead;
                ahead = null;
                for (long bytes = slice.workBytes(); ahead == null && bytes < workBytes && chunks.hasNext(); ) {
                    ChangeBuffer more = copy.apply(chunks.next());
                    if (slice.canAppend(more)) {
                        slice.append(more);
                        bytes += more.workBytes();
                    } else {
                        ahead = more;
                    }
                }
                return new ChangeSlice(slice);
            }
        };
    }

    int count() {
        return changes.count();
    }

    Object keyPart(int change, int part) {
        return Objects.requireNonNull(keyValues.get(part)[change]);
    }

    List<@Nullable Object> sourceKey(int change) {
        return sourceKeys.isEmpty()
                ? List.of()
                : sourceKeys.stream()
                        .<@Nullable Object>map(values -> values[change])
                        .toList();
    }

    /** The value of one key column in each change. */
    List<Object> keyParts(int part) {
        return IntStream.range(0, count())
                .mapToObj(change -> keyPart(change, part))
                .toList();
    }

    /** The {@code orderField} of a change, if it has one. An old key has that of the update which follows it. */
    @Nullable
    Object order(int change) {
        if (orders.length == 0) {
            return null;
        }
        byte kind = changes.kind(change);
        Object order = orders[kind == ChangeBuffer.OLD_KEY ? change + 1 : change];
        return kind == ChangeBuffer.DELETE && keyColumns.allowsPartialRows && isFilledIn(order) ? null : order;
    }

    /**
     * When PostgreSQL logs only the key of a deleted row, Debezium fills its other NOT NULL columns with zero or "".
     */
    private static boolean isFilledIn(@Nullable Object order) {
        return "".equals(order) || (order instanceof Number number && number.doubleValue() == 0);
    }
}
