package io.cameliceberg.internal.camel.source.kafka;

import io.cameliceberg.testing.Fault;
import io.cameliceberg.testing.RestServer;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;

/** Brings each {@link Mishap} on a group of copies or on their catalog. */
final class Havoc implements AutoCloseable {
    /** A copy that was frozen, and the record that its endpoint had taken last. */
    record Zombie(String copy, long id) {}

    static final Duration REQUEST_TIMEOUT = Duration.ofSeconds(2);

    private static final List<Fault> BEFORE =
            List.of(Fault.statusBefore(500), Fault.statusBefore(503), Fault.dropBefore(), Fault.timeoutBefore());
    private static final List<Fault> AFTER = List.of(
            Fault.statusAfter(500),
            Fault.dropAfter(),
            Fault.timeoutAfter(),
            Fault.resendAfter(() -> {}),
            Fault.delay(REQUEST_TIMEOUT.plusMillis(100)));

    private final RouteGroup group;
    private final RestServer catalog;
    private final Feed feed;
    private final ExecutorService wakers = Executors.newCachedThreadPool();
    private final List<Future<?>> thaws = new ArrayList<>();
    private final List<Zombie> zombies = new ArrayList<>();
    private final AtomicInteger catalogFaultsToCome = new AtomicInteger();

    Havoc(RouteGroup group, RestServer catalog, Feed feed) {
        this.group = group;
        this.catalog = catalog;
        this.feed = feed;
    }

    void cause(Mishap mishap) throws IOException, InterruptedException {
        int choice = mishap.choice();
        switch (mishap.kind()) {
            case KILL -> group.replace(group.awaitBusy(choice));
            case FREEZE -> freeze(group.awaitBusy(choice));
            case JOIN -> group.add();
            case LEAVE -> group.awaitBusy(choice).leave();
            case CATALOG_BEFORE -> failCommits(BEFORE, choice);
            case CATALOG_AFTER -> failCommits(AFTER, choice);
        }
        Thread.sleep(mishap.pause().toMillis());
    }

    /** Waits until every fault has struck and every frozen copy runs again. */
    void awaitCalm() throws IOException, ExecutionException, InterruptedException {
        for (Future<?> thaw : thaws) {
            thaw.get();
        }
        group.await("every fault of the catalog has met a commit", () -> catalogFaultsToCome.get() == 0);
    }

    List<Zombie> zombies() {
        return zombies;
    }

    /** Two zombies in three wake when others have landed their rows. The third races its successor to the table. */
    private void freeze(RouteCopy copy) throws IOException, InterruptedException {
        copy.freeze();
        zombies.add(new Zombie(copy.name(), copy.lastTaken()));
        Map<Integer, Long> overtaken = zombies.size() % 3 == 0 ? Map.of() : feed.ends();
        thaws.add(wakers.submit(() -> {
            group.awaitEviction(copy);
            group.awaitOffsets(overtaken);
            copy.thaw();
            return null;
        }));
    }

    private void failCommits(List<Fault> faults, int choice) {
        int commits = 1 + choice / faults.size() % 3;
        catalogFaultsToCome.addAndGet(commits);
        catalog.commits()
                .next(commits, faults.get(choice % faults.size()).precededBy(catalogFaultsToCome::decrementAndGet));
    }

    @Override
    public void close() {
        wakers.shutdownNow();
    }
}
