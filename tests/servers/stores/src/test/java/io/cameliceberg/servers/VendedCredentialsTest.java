package io.cameliceberg.servers;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.ManualClock;
import io.cameliceberg.testing.RestServer;
import io.cameliceberg.testing.Tables;
import io.cameliceberg.testing.rest.Gateway;
import io.cameliceberg.testing.rest.Reply;
import io.cameliceberg.testing.rest.Request;
import io.cameliceberg.testing.rest.Rule;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.apache.camel.Exchange;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.io.ResolvingFileIO;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** One REST catalog vends short-lived credentials for a table in each cloud. The routes have none of their own. */
class VendedCredentialsTest extends LakeTest {
    private static final long LIFE_MILLIS = 20_000;
    private static final Duration STEP = Duration.ofMillis(LIFE_MILLIS / 5);

    /** A table, and a way to its store that refuses credentials once they have expired. */
    private record Target(StoreContract store, String table, Wire wire, AtomicInteger issued, List<Long> landed) {
        Target(StoreContract store, String table) {
            this(store, table, new Wire(store.port()), new AtomicInteger(), new ArrayList<>());
        }
    }

    private final List<Target> targets = List.of(
            new Target(new S3Test(), "s3"), new Target(new GcsTest(), "gcs"), new Target(new AzureTest(), "adls"));

    private final ManualClock clock = ManualClock.running();
    private RestServer catalog;
    private Gateway vendor;
    private volatile boolean down;
    private long id;

    @BeforeAll
    static void connect() {
        S3Test.connect();
        GcsTest.start();
        AzureTest.createContainer();
    }

    @AfterAll
    static void disconnect() {
        S3Test.disconnect();
        GcsTest.stop();
    }

    @BeforeEach
    void startCatalog() {
        clock.installIn(lake.camel);
        Map<String, String> properties = new HashMap<>();
        targets.forEach(target -> properties.putAll(target.store().icebergsProperties()));
        properties.put("io-impl", ResolvingFileIO.class.getName());
        catalog = new RestServer(folder, properties);
        vendor = new Gateway(catalog, Rule.on("GET .*/tables/[^/]+", this::load));
    }

    @AfterEach
    void stopCatalog() throws IOException {
        vendor.close();
        catalog.close();
        for (Target target : targets) {
            target.wire().close();
        }
    }

    private Reply load(Request request, Function<Request, Reply> next) {
        if (down) {
            return Reply.error(500, "ServiceFailureException", "Cannot issue credentials");
        }
        Target target = targets.stream()
                .filter(each -> request.path().endsWith("/" + each.table()))
                .findFirst()
                .orElseThrow();
        return next.apply(request).edit(answer -> vend(target, answer));
    }

    private void vend(Target target, ObjectNode answer) {
        StoreContract store = target.store();
        long expiry = clock.currentTimeMillis() + LIFE_MILLIS;
        Map<String, String> credentials = store.vended(target.issued().incrementAndGet(), expiry);
        target.wire().refuseFrom(clock, expiry, store.traceOf(credentials));
        store.address(target.wire().uri()).forEach(answer.withObject("config")::put);
        ObjectNode scoped = answer.putArray("storage-credentials").addObject().put("prefix", store.root());
        credentials.forEach(scoped.putObject("config")::put);
    }

    @Test
    void writesThroughFiveLifetimesAndAnOutageLongerThanOne() {
        writeToEach();
        for (long end = in(5 * LIFE_MILLIS); clock.currentTimeMillis() < end; clock.advance(STEP)) {
            writeToEach();
        }
        assertThat(targets).allMatch(target -> target.issued().get() > 5);

        down = true;
        Set<String> failed = new TreeSet<>();
        for (long end = in(LIFE_MILLIS * 3 / 2);
                clock.currentTimeMillis() < end || failed.size() < targets.size();
                clock.advance(STEP)) {
            for (Target target : targets) {
                Exception failure = send(target).getException();
                if (failure != null) {
                    assertThat(failure)
                            .isInstanceOfSatisfying(
                                    IcebergException.class,
                                    coded -> assertThat(coded.retryable())
                                            .as("%s", coded)
                                            .isTrue());
                    failed.add(target.table());
                }
            }
        }
        targets.forEach(target -> Lake.failed(send(target), ErrorCode.CATALOG_UNAVAILABLE));

        down = false;
        writeToEach();
        for (Target target : targets) {
            Table table = catalog.catalog().loadTable(TableIdentifier.of("shop", target.table()));
            assertThat(table.location()).startsWith(target.store().root());
            assertThat(Tables.longs(table, "id")).isEqualTo(target.landed());
        }
    }

    private long in(long millis) {
        return clock.currentTimeMillis() + millis;
    }

    private void writeToEach() {
        targets.forEach(target -> Lake.succeeded(send(target)));
    }

    private Exchange send(Target target) {
        Exchange sent = lake.send(
                "iceberg:shop." + target.table() + "?autoCreate=true&autoCompact=false&commitRetries=0&catalogUri="
                        + vendor.uri() + "&tableLocation=" + target.store().root() + "/",
                json("{'id':" + ++id + "}"));
        if (!sent.isFailed()) {
            target.landed().add(id);
        }
        return sent;
    }
}
