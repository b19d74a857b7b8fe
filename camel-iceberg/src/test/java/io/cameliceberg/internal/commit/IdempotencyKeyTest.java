package io.cameliceberg.internal.commit;

import static io.cameliceberg.internal.commit.Orders.assertHoldsExactly;
import static io.cameliceberg.internal.commit.Orders.retries;
import static io.cameliceberg.internal.commit.Orders.row;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.internal.commit.TableHandle.AppendResult;
import io.cameliceberg.internal.table.TableVersion;
import io.cameliceberg.testing.Fault;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class IdempotencyKeyTest extends RestFixture {
    private static final Duration WEEK = Duration.ofDays(7);

    @Test
    void landsEachKeyOnceAndDeletesFilesOfDuplicates() {
        Orders.commit(handle, retries(0), List.of(row(created, 1, "a", WEEK)));

        AppendResult mixed = Orders.commit(
                handle,
                retries(0),
                List.of(
                        row(created, 2, "a", WEEK),
                        row(created, 3, "b", WEEK),
                        row(created, 4, "b", WEEK),
                        row(created, 5)));
        AppendResult repeated = Orders.commit(handle, retries(0), List.of(row(created, 6, "b", WEEK)));

        assertThat(mixed).isEqualTo(new AppendResult(table().currentSnapshot().snapshotId(), Set.of(0, 2), Set.of()));
        assertThat(repeated).isEqualTo(new AppendResult(null, Set.of(0), Set.of()));
        assertThat(server.commits().count()).isEqualTo(2);
        assertHoldsExactly(table(), 1L, 3L, 5L);
    }

    @Test
    void storesKeyInTheDocumentedFormat() {
        long before = System.currentTimeMillis();

        Orders.commit(handle, retries(0), List.of(row(created, 1, "abc", WEEK)));

        String value = table().properties().get("camel-iceberg.idempotency.v2.main.ba7816bf8f01cfea414140de5dae2223");
        assertThat(value).endsWith("," + table().currentSnapshot().snapshotId() + ",1");
        String expiry = value.substring(0, value.indexOf(','));
        assertThat(Long.parseLong(expiry) - WEEK.toMillis()).isBetween(before, System.currentTimeMillis());
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 3})
    void yieldsToRivalThatLandsTheKeyFirst(int retries) {
        TableHandle rival = newHandle(Orders.ID);
        server.commits()
                .next(Fault.none()
                        .precededBy(() -> Orders.commit(rival, retries(0), List.of(row(created, 1, "a", WEEK)))));

        AppendResult result = Orders.commit(handle, retries(retries), List.of(row(created, 2, "a", WEEK)));

        assertThat(result).isEqualTo(new AppendResult(null, Set.of(0), Set.of()));
        assertHoldsExactly(table(), 1L);
    }

    @Test
    void doesNotTakeItsOwnUnansweredCommitForDuplicate() {
        server.commits().next(Fault.dropAfter());

        AppendResult result = Orders.commit(handle, retries(3), List.of(row(created, 1, "a", WEEK)));

        assertThat(result.duplicates()).isEmpty();
        assertHoldsExactly(table(), 1L);
    }

    @Test
    void keepsKeysPerBranchAndThroughSnapshotExpiry() {
        Orders.commit(handle, retries(0), List.of(row(created, 1, "a", WEEK)));
        append(0, 2);
        table().expireSnapshots().expireOlderThan(Long.MAX_VALUE).retainLast(1).commit();

        TableVersion version = handle.refresh();

        assertThat(handle.hasLanded(version, "main", "a")).isTrue();
        assertThat(handle.hasLanded(version, "main", "b")).isFalse();
        assertThat(handle.hasLanded(version, "audit", "a")).isFalse();
    }

    @Test
    void landsAgainAfterWindowAndRemovesExpiredKeys() {
        Duration brief = Duration.ofMillis(1);
        Orders.commit(handle, retries(0), List.of(row(created, 1, "a", brief), row(created, 2, "b", brief)));
        clock.advance(brief);
        assertThat(handle.hasLanded(handle.current(), "main", "a")).isFalse();

        Orders.commit(handle, retries(0), List.of(row(created, 3, "a", Duration.ofSeconds(Long.MAX_VALUE))));

        assertThat(handle.hasLanded(handle.refresh(), "main", "a")).isTrue();
        assertThat(table().properties().keySet())
                .filteredOn(name -> name.contains("idempotency"))
                .hasSize(1);
        assertHoldsExactly(table(), 1L, 2L, 3L);
    }
}
