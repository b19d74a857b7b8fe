package io.cameliceberg.internal.storage;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the secrets among a store's properties, and keeps them out of errors. */
final class StoreSecrets {
    private static final Pattern NAME = Pattern.compile(
            "secret|key-id|external-id|key$|token($|\\.(?!expires))|connection-string(?!\\.)|credentials-json");

    /** In a SAS token, a connection string or a Google key file. These may be quoted alone. */
    private static final Pattern PART = Pattern.compile(
            "(?:sig=|AccountKey=|\"(?:private_key|client_secret|refresh_token)\"\\s*:\\s*\")([^&;\"]+)");

    private static final int MIN_LENGTH = 4;

    private StoreSecrets() {}

    /** The longest first, so that hiding one leaves nothing of another. */
    static List<String> in(Map<String, String> properties) {
        return properties.entrySet().stream()
                .flatMap(property -> Stream.concat(
                        Stream.of(property.getValue())
                                .filter(value -> NAME.matcher(property.getKey()).find()),
                        PART.matcher(property.getValue()).results().map(part -> part.group(1))))
                .flatMap(StoreSecrets::spellings)
                .filter(value -> value.length() >= MIN_LENGTH)
                .distinct()
                .sorted(Comparator.comparingInt(String::length).reversed())
                .toList();
    }

    static String hide(List<String> secrets, String text) {
        String hidden = text;
        for (String secret : secrets) {
            hidden = hidden.replace(secret, "***");
        }
        return hidden;
    }

    /** The failure, or null if logging it, with its causes, would show a secret. */
    static @Nullable Throwable ifSafe(List<String> secrets, Throwable failure) {
        StringWriter trace = new StringWriter();
        failure.printStackTrace(new PrintWriter(trace));
        return secrets.stream().anyMatch(trace.toString()::contains) ? null : failure;
    }

    /** As it is, in a form, in XML, and a signature as the store reads it from a query. */
    private static Stream<String> spellings(String value) {
        return Stream.of(
                value,
                URLEncoder.encode(value, StandardCharsets.UTF_8),
                value.replace("&", "&amp;"),
                value.replaceAll("%2[Bb]", "+").replaceAll("%2[Ff]", "/").replaceAll("%3[Dd]", "="));
    }
}
