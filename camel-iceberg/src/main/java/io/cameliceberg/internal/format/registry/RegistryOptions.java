package io.cameliceberg.internal.format.registry;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.http.HttpRequest;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Where a schema registry is, and how to sign in. No refusal shows a value, since any may hold a secret.
 *
 * @param urls the nodes of one registry, without a slash at the end
 * @param headers for every request, with {@code Authorization} among them
 * @param timeout for one request
 */
public record RegistryOptions(List<String> urls, Map<String, String> headers, Duration timeout) {
    /** An exchange's thread waits for the answer, and a schema is small. */
    private static final Duration LONGEST_REQUEST = Duration.ofSeconds(10);

    /** Null if no registry is set. */
    public static @Nullable RegistryOptions of(
            @Nullable String url,
            @Nullable String username,
            @Nullable String password,
            @Nullable String token,
            Map<String, String> extraHeaders,
            Duration requestTimeout) {
        String authorization = authorization(username, password, token);
        if (url == null) {
            if (authorization != null) {
                throw invalid((token == null ? "schemaRegistryUsername" : "schemaRegistryToken")
                        + " needs schemaRegistryUrl.");
            } else if (!extraHeaders.isEmpty()) {
                throw invalid("schemaRegistryHeader.* needs schemaRegistryUrl.");
            }
            return null;
        }
        boolean shorter = !requestTimeout.isZero() && requestTimeout.compareTo(LONGEST_REQUEST) < 0;
        return new RegistryOptions(
                Arrays.stream(url.split(",", -1)).map(RegistryOptions::node).toList(),
                headers(extraHeaders, authorization),
                shorter ? requestTimeout : LONGEST_REQUEST);
    }

    private static Map<String, String> headers(Map<String, String> extra, @Nullable String authorization) {
        Map<String, String> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        extra.forEach((name, value) -> {
            try {
                HttpRequest.newBuilder().header(name, value);
            } catch (IllegalArgumentException quotesTheValue) {
                throw invalid(
                        "schemaRegistryHeader." + name + " has a name or a character that cannot be sent. Remove it.");
            }
            headers.put(name, value);
        });
        if (authorization != null && headers.put("Authorization", authorization) != null) {
            throw invalid("schemaRegistryHeader.Authorization is set beside schemaRegistryToken or"
                    + " schemaRegistryUsername. Use one way to authenticate.");
        }
        return headers;
    }

    private static @Nullable String authorization(
            @Nullable String username, @Nullable String password, @Nullable String token) {
        if (token != null) {
            if (username != null || password != null) {
                throw invalid("Set schemaRegistryToken, or schemaRegistryUsername and its password, not both.");
            }
            // The HTTP client would refuse it too, but with the token in its message.
            if (!token.strip().matches("\\p{Graph}+")) {
                throw invalid("schemaRegistryToken must be printable ASCII with no spaces.");
            }
            return "Bearer " + token.strip();
        }
        if (username == null) {
            if (password != null) {
                throw invalid("schemaRegistryPassword needs schemaRegistryUsername.");
            }
            return null;
        }
        String pair = username + ":" + Objects.requireNonNullElse(password, "");
        return "Basic " + Base64.getEncoder().encodeToString(pair.getBytes(StandardCharsets.UTF_8));
    }

    private static String node(String text) {
        String url = text.strip().replaceFirst("/+$", "");
        if (url.contains("@")) {
            throw invalid("schemaRegistryUrl cannot hold credentials. Set schemaRegistryUsername and"
                    + " schemaRegistryPassword.");
        }
        if (!isHttp(url)) {
            throw invalid("schemaRegistryUrl must be an http: or https: URL with a host and no query, or several"
                    + " with commas between them.");
        }
        return url;
    }

    private static boolean isHttp(String url) {
        try {
            URI uri = new URI(url);
            return url.matches("(?i)https?://[^?#]+") && uri.getHost() != null && uri.getPort() <= 0xFFFF;
        } catch (URISyntaxException malformed) {
            return false;
        }
    }

    private static IcebergException invalid(String message) {
        return new IcebergException(ErrorCode.INVALID_OPTION, message);
    }

    @Override
    public String toString() {
        return String.join(",", urls);
    }
}
