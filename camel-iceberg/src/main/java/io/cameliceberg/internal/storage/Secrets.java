package io.cameliceberg.internal.storage;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.io.JsonStringEncoder;
import com.fasterxml.jackson.databind.JsonNode;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.iceberg.rest.auth.AuthProperties;
import org.apache.iceberg.util.JsonUtil;
import org.jspecify.annotations.Nullable;

/** Masks credentials in error messages. A server may quote the request that it refuses, with its headers and form. */
public final class Secrets {
    private static final Pattern SECRET_NAME = Pattern.compile("(?i)secret|passw|credential(?!s-(provider|en))"
            + "|token(?!-)|key(?!-)|key-id|external-id|connection-string|^header\\.");

    /** The secret inside a SAS token or a connection string, which may be quoted alone. */
    private static final Pattern INNER_SECRET = Pattern.compile("(?:sig=|AccountKey=)([^&;\"]+)");

    private static final List<String> SECRETS_IN_GOOGLE_KEY = List.of("private_key", "client_secret", "refresh_token");

    /** Masking shorter texts would garble messages and protect nothing. */
    private static final int MIN_LENGTH = 4;

    private static final int MAX_ISSUED_TOKENS = 64;

    private final List<String> configured;

    @GuardedBy("this")
    private final Deque<String> issuedTokens = new ArrayDeque<>();

    /**
     * @param properties catalog or FileIO properties, whose names show which values are secret
     * @param others secrets that are not among the properties
     */
    public Secrets(Map<String, String> properties, Collection<String> others) {
        List<String> secrets = new ArrayList<>(others);
        properties.forEach((name, value) -> {
            if (SECRET_NAME.matcher(name).find()) {
                secrets.add(value);
            }
            INNER_SECRET.matcher(value).results().forEach(inner -> secrets.add(inner.group(1)));
            if (value.stripLeading().startsWith("{")) {
                secrets.addAll(inGoogleKey(value));
            }
        });
        String password = properties.get(AuthProperties.BASIC_PASSWORD);
        if (password != null) {
            String login = properties.get(AuthProperties.BASIC_USERNAME) + ":" + password;
            secrets.add(Base64.getEncoder().encodeToString(login.getBytes(StandardCharsets.UTF_8)));
        }
        configured = secrets.stream()
                .flatMap(Secrets::withWords)
                .flatMap(Secrets::encodings)
                .toList();
    }

    private static List<String> inGoogleKey(String json) {
        try {
            JsonNode key = JsonUtil.mapper().readTree(json);
            return SECRETS_IN_GOOGLE_KEY.stream()
                    .flatMap(field -> key.findValuesAsText(field).stream())
                    .toList();
        } catch (JsonProcessingException notJson) {
            // No SDK can take a secret out of it either, so none is sent to a server.
            return List.of();
        }
    }

    /** Also masks a token that a server has issued. The oldest tokens are forgotten. */
    public synchronized void remember(String token) {
        if (!issuedTokens.contains(token)) {
            issuedTokens.add(token);
        }
        if (issuedTokens.size() > MAX_ISSUED_TOKENS) {
            issuedTokens.remove();
        }
    }

    public String mask(String text) {
        String masked = text;
        for (String secret : longestFirst()) {
            masked = masked.replace(secret, "***");
        }
        return masked;
    }

    /** Returns the failure, or null if its stack trace would show a secret. */
    public @Nullable Throwable ifSafeToLog(Throwable failure) {
        StringWriter trace = new StringWriter();
        failure.printStackTrace(new PrintWriter(trace));
        return longestFirst().stream().anyMatch(trace.toString()::contains) ? null : failure;
    }

    /** In this order, masking one secret cannot leave a piece of a longer one. */
    private synchronized List<String> longestFirst() {
        return Stream.concat(configured.stream(), issuedTokens.stream())
                .filter(secret -> secret.length() >= MIN_LENGTH)
                .distinct()
                .sorted(Comparator.comparingInt(String::length).reversed())
                .toList();
    }

    /** A server may quote one half of "Bearer token" or "id:secret". The pieces of a URL, such as "https", are no secret. */
    private static Stream<String> withWords(String secret) {
        return Stream.concat(
                Stream.of(secret), secret.contains("://") ? Stream.of() : Stream.of(secret.split("[ :;]")));
    }

    /** As it is, in a form, in JSON and in XML; and a SAS signature as the store decodes it from a query. */
    private static Stream<String> encodings(String secret) {
        return Stream.of(
                secret,
                URLEncoder.encode(secret, StandardCharsets.UTF_8),
                new String(JsonStringEncoder.getInstance().quoteAsString(secret)),
                secret.replace("&", "&amp;"),
                secret.replaceAll("%2[Bb]", "+").replaceAll("%2[Ff]", "/").replaceAll("%3[Dd]", "="));
    }
}
