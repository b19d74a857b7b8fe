package io.cameliceberg.benchmarks;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.UUID;
import java.util.stream.Stream;

/** Seeded order events of about 400 bytes. {@code seq} counts from 0; {@code ts} rises over three days, with jitter. */
final class OrderGenerator {
    private record Place(String country, String city, String currency) {}

    private record Item(int sku, int quantity, int cents) {}

    private static final Instant START = Instant.parse("2026-03-01T00:00:00Z");
    private static final Duration JITTER = Duration.ofMinutes(1);
    private static final Duration SPAN = Duration.ofDays(3).minus(JITTER);
    private static final DateTimeFormatter MILLISECONDS =
            new DateTimeFormatterBuilder().appendInstant(3).toFormatter(Locale.ROOT);
    private static final List<String> STATUSES =
            List.of("created", "paid", "packed", "shipped", "delivered", "returned");
    private static final List<Place> PLACES = List.of(
            new Place("DE", "München", "EUR"),
            new Place("FR", "Orléans", "EUR"),
            new Place("US", "Austin", "USD"),
            new Place("BR", "São Paulo", "BRL"),
            new Place("JP", "東京", "JPY"),
            new Place("PL", "Łódź", "PLN"),
            new Place("GB", "Leeds", "GBP"),
            new Place("IN", "Pune", "INR"));
    private static final List<String> TAGS = List.of("gift", "express", "first-order", "coupon", "mobile", "b2b");
    private static final List<String> WORDS =
            List.of("leave at the door call before arrival \"fragile\" no plastic second floor ring twice".split(" "));

    private final Random random;
    private final JsonGenerator json;

    /** Whether the customer's fields are the order's own, and the items are only counted. */
    private final boolean isFlat;

    private OrderGenerator(Random random, JsonGenerator json, boolean isFlat) {
        this.isFlat = isFlat;
        this.random = random;
        this.json = json;
    }

    static void write(Path file, int count, long seed) throws IOException {
        write(file, count, seed, false);
    }

    /** Orders of 13 columns with no nesting, which take about 150 bytes as CSV. */
    static void writeFlat(Path file, int count, long seed) throws IOException {
        write(file, count, seed, true);
    }

    private static void write(Path file, int count, long seed, boolean isFlat) throws IOException {
        try (JsonGenerator json = new JsonFactory().createGenerator(Files.newOutputStream(file))) {
            json.setRootValueSeparator(null);
            OrderGenerator orders = new OrderGenerator(new Random(seed), json, isFlat);
            Duration step = SPAN.dividedBy(count);
            for (int seq = 0; seq < count; seq++) {
                orders.writeOrder(seq, START.plus(step.multipliedBy(seq)));
                json.writeRaw('\n');
            }
        }
    }

    private void writeOrder(int seq, Instant earliest) throws IOException {
        Place place = pick(PLACES);
        List<Item> items = Stream.generate(() -> new Item(between(0, 19_999), between(1, 5), between(99, 19_999)))
                .limit(between(1, 3))
                .toList();
        int cents =
                items.stream().mapToInt(item -> item.quantity() * item.cents()).sum();

        json.writeStartObject();
        json.writeNumberField("seq", seq);
        json.writeStringField("order_id", uuid().toString());
        json.writeStringField("ts", MILLISECONDS.format(earliest.plusMillis(random.nextInt((int) JITTER.toMillis()))));
        json.writeStringField("status", pick(STATUSES));
        json.writeStringField("currency", place.currency());
        json.writeNumberField("total", cents / 100.0);
        json.writeBooleanField("paid", random.nextDouble() < 0.8);
        if (isFlat) {
            writeCustomer("customer_id", place);
            json.writeNumberField("items", items.size());
        } else {
            json.writeObjectFieldStart("customer");
            writeCustomer("id", place);
            json.writeEndObject();
            writeItems(items);
            writeTags();
        }
        if (random.nextDouble() < 0.3) {
            json.writeStringField(
                    "note",
                    Stream.generate(() -> pick(WORDS)).limit(between(3, 9)).collect(joining(" ")));
        }
        json.writeEndObject();
    }

    private void writeCustomer(String idField, Place place) throws IOException {
        int id = random.nextInt(200_000);
        json.writeNumberField(idField, id);
        json.writeStringField("email", "user" + id + "@example.com");
        json.writeStringField("country", place.country());
        json.writeStringField("city", place.city());
    }

    private void writeItems(List<Item> items) throws IOException {
        json.writeArrayFieldStart("items");
        for (Item item : items) {
            json.writeStartObject();
            json.writeStringField("sku", String.format(Locale.ROOT, "SKU-%05d", item.sku()));
            json.writeNumberField("qty", item.quantity());
            json.writeNumberField("price", item.cents() / 100.0);
            json.writeEndObject();
        }
        json.writeEndArray();
    }

    private void writeTags() throws IOException {
        List<String> unused = new ArrayList<>(TAGS);
        json.writeArrayFieldStart("tags");
        for (int left = between(1, 2); left > 0; left--) {
            json.writeString(unused.remove(random.nextInt(unused.size())));
        }
        json.writeEndArray();
    }

    /** Version 4, as from {@link UUID#randomUUID}, which takes no seed. */
    private UUID uuid() {
        return new UUID((random.nextLong() & ~0xF000L) | 0x4000L, (random.nextLong() >>> 2) | Long.MIN_VALUE);
    }

    private int between(int least, int most) {
        return least + random.nextInt(most - least + 1);
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
