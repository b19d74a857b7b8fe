package io.cameliceberg.internal.camel.options;

import static io.cameliceberg.internal.camel.options.OptionValues.between;
import static io.cameliceberg.internal.camel.options.OptionValues.choiceOrNull;
import static io.cameliceberg.internal.camel.options.OptionValues.duration;
import static io.cameliceberg.internal.camel.options.OptionValues.invalid;
import static io.cameliceberg.internal.camel.options.OptionValues.orNull;
import static io.cameliceberg.internal.storage.StoreProperties.CONNECT_TIMEOUT_SECONDS;
import static io.cameliceberg.internal.storage.StoreProperties.KEEP_ALIVE_SECONDS;
import static io.cameliceberg.internal.storage.StoreProperties.SOCKET_TIMEOUT_SECONDS;

import io.cameliceberg.IcebergConfiguration;
import io.cameliceberg.internal.storage.GcsCredentialsType;
import io.cameliceberg.internal.storage.StorageOptions;
import io.cameliceberg.internal.storage.StoreProperties;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Parses and checks the storage options. It needs no SDK, and reads nothing but {@code gcsCredentialsFile}. */
final class StorageSettings {
    /** The limits of Linux. */
    private static final Duration LONGEST_PROBE_TIME = Duration.ofSeconds(32_767);

    private static final int MOST_PROBES = 127;
    private static final int MAX_CREDENTIALS_BYTES = 1 << 20;

    private final Map<String, String> properties = new HashMap<>();
    private final Set<String> given = new HashSet<>();

    private StorageSettings() {}

    static StorageOptions read(IcebergConfiguration options) {
        StorageSettings settings = new StorageSettings();
        settings.readAws(options);
        settings.readS3(options);
        settings.readGcs(options);
        settings.readAzure(options);
        return new StorageOptions(settings.properties);
    }

    private void readAws(IcebergConfiguration options) {
        name("awsRegion", StoreProperties.AWS_REGION, options.getAwsRegion(), "[\\w-]+", "a region such as eu-west-1");
        set("awsAccessKeyId", StoreProperties.AWS_ACCESS_KEY_ID, options.getAwsAccessKeyId());
        set("awsSecretAccessKey", StoreProperties.AWS_SECRET_ACCESS_KEY, options.getAwsSecretAccessKey());
        set("awsSessionToken", StoreProperties.AWS_SESSION_TOKEN, options.getAwsSessionToken());
        set("awsProfile", StoreProperties.AWS_PROFILE, orNull(options.getAwsProfile()));
        set("awsInstanceRole", StoreProperties.AWS_INSTANCE_ROLE, options.isAwsInstanceRole() ? "true" : null);
        name("awsRoleArn", StoreProperties.AWS_ROLE_ARN, options.getAwsRoleArn(), "arn:.+", "an ARN");
        set("awsRoleExternalId", StoreProperties.AWS_ROLE_EXTERNAL_ID, options.getAwsRoleExternalId());
        endpoint("awsStsEndpoint", StoreProperties.AWS_STS_ENDPOINT, options.getAwsStsEndpoint());
        needs("awsAccessKeyId", "awsSecretAccessKey");
        needs("awsSecretAccessKey", "awsAccessKeyId");
        needs("awsSessionToken", "awsAccessKeyId");
        needs("awsRoleExternalId", "awsRoleArn");
        needs("awsStsEndpoint", "awsRoleArn");
        oneOf("awsAccessKeyId", "awsProfile", "awsInstanceRole");
    }

    private void readS3(IcebergConfiguration options) {
        endpoint("s3Endpoint", StoreProperties.S3_ENDPOINT, options.getS3Endpoint());
        Boolean pathStyle = options.getS3PathStyle();
        set("s3PathStyle", StoreProperties.S3_PATH_STYLE, pathStyle == null ? null : pathStyle.toString());
        time(
                StoreProperties.S3_CONNECT_TIMEOUT,
                duration("s3ConnectTimeout", options.getS3ConnectTimeout()),
                CONNECT_TIMEOUT_SECONDS);
        socketTimeout("s3SocketTimeout", StoreProperties.S3_SOCKET_TIMEOUT, options.getS3SocketTimeout());
        String idle = options.getS3KeepAliveIdle();
        boolean negative = idle != null && idle.strip().matches("-\\d+(ms|s|m|h|d)?");
        probeTime("s3KeepAliveIdle", StoreProperties.S3_KEEP_ALIVE_IDLE, negative ? "0" : idle, true);
        probeTime(
                "s3KeepAliveInterval", StoreProperties.S3_KEEP_ALIVE_INTERVAL, options.getS3KeepAliveInterval(), false);
        int count = between("s3KeepAliveCount", options.getS3KeepAliveCount(), 1, MOST_PROBES);
        if (count != StoreProperties.KEEP_ALIVE_COUNT) {
            properties.put(StoreProperties.S3_KEEP_ALIVE_COUNT, Integer.toString(count));
        }
    }

    private void readGcs(IcebergConfiguration options) {
        set("gcsProjectId", StoreProperties.GCS_PROJECT_ID, orNull(options.getGcsProjectId()));
        endpoint("gcsEndpoint", StoreProperties.GCS_ENDPOINT, options.getGcsEndpoint());
        socketTimeout("gcsSocketTimeout", StoreProperties.GCS_SOCKET_TIMEOUT, options.getGcsSocketTimeout());
        String file = orNull(options.getGcsCredentialsFile());
        String json = set("gcsCredentialsJson", StoreProperties.GCS_CREDENTIALS_JSON, options.getGcsCredentialsJson());
        if (file != null) {
            given.add("gcsCredentialsFile");
            oneOf("gcsCredentialsFile", "gcsCredentialsJson");
            json = clean(content(file));
            properties.put(StoreProperties.GCS_CREDENTIALS_JSON, json);
        }
        String option = file != null ? "gcsCredentialsFile" : "gcsCredentialsJson";

        GcsCredentialsType wanted =
                choiceOrNull("gcsCredentialsType", options.getGcsCredentialsType(), GcsCredentialsType.class);
        GcsCredentialsType found = json == null ? null : GcsCredentialsType.of(json);
        if (json == null && wanted != null) {
            throw invalid("gcsCredentialsType needs gcsCredentialsFile or gcsCredentialsJson.");
        } else if (json != null && found == null) {
            throw invalid(option + " must hold Google credentials: a JSON object whose type is one of "
                    + Arrays.toString(GcsCredentialsType.values()) + ".");
        } else if (wanted != null && wanted != found) {
            throw invalid("gcsCredentialsType is " + wanted + ", but " + option + " holds " + found + " credentials.");
        }
    }

    private void readAzure(IcebergConfiguration options) {
        name(
                "azureAccount",
                StoreProperties.AZURE_ACCOUNT,
                options.getAzureAccount(),
                "[a-z0-9]+",
                "an account's name, of lower-case letters and digits");
        endpoint("azureEndpoint", StoreProperties.AZURE_ENDPOINT, options.getAzureEndpoint());
        socketTimeout("azureSocketTimeout", StoreProperties.AZURE_SOCKET_TIMEOUT, options.getAzureSocketTimeout());
        String key = set("azureAccessKey", StoreProperties.AZURE_ACCESS_KEY, options.getAzureAccessKey());
        String sas = set("azureSasToken", StoreProperties.AZURE_SAS_TOKEN, options.getAzureSasToken());
        String connection = set(
                "azureConnectionString", StoreProperties.AZURE_CONNECTION_STRING, options.getAzureConnectionString());
        oneOf("azureAccessKey", "azureSasToken", "azureConnectionString");
        form("azureAccessKey", key, "[A-Za-z0-9+/]+={0,2}", "Base64 text");
        form("azureSasToken", sas, "(.*[?&])?sig=.+", "a query with a signature, as in sv=...&sig=...");
        form("azureConnectionString", connection, "\\w+=.+", "a list such as AccountName=...;AccountKey=...");
    }

    /** Returns the value, or null if it is empty. */
    private @Nullable String set(String option, String property, @Nullable String text) {
        String value = text == null ? "" : clean(text);
        if (value.isEmpty()) {
            return null;
        }
        given.add(option);
        properties.put(property, value);
        return value;
    }

    /** A secret that comes from a file often has a byte order mark or a line's end. */
    private static String clean(String text) {
        return (text.startsWith("\uFEFF") ? text.substring(1) : text).strip();
    }

    private void name(String option, String property, @Nullable String text, String pattern, String wanted) {
        String value = set(option, property, orNull(text));
        if (value != null && !value.matches(pattern)) {
            throw invalid(option, wanted, value);
        }
    }

    private static void form(String option, @Nullable String secret, String pattern, String wanted) {
        if (secret != null && !secret.matches(pattern)) {
            throw invalid(option + " must be " + wanted + ". In a URI, write it inside RAW(...).");
        }
    }

    /** No message repeats the address, which may hold a password or a signature. */
    private void endpoint(String option, String property, @Nullable String text) {
        String value = set(option, property, orNull(text));
        if (value == null) {
            return;
        }
        try {
            String authority = new URI(value).getRawAuthority();
            if (authority != null && !authority.contains("@") && value.matches("(?i)https?://[^?#]+")) {
                properties.put(property, value.replaceFirst("/+$", ""));
                return;
            }
        } catch (URISyntaxException malformed) {
            throw invalid(option + " is not an address such as https://host:9000: " + malformed.getReason() + ".");
        }
        throw invalid(option + " must be an address such as https://host:9000, with no user, password or query.");
    }

    private void socketTimeout(String option, String property, @Nullable String text) {
        time(property, duration(option, text), SOCKET_TIMEOUT_SECONDS);
    }

    private void probeTime(String option, String property, @Nullable String text, boolean mayBeOff) {
        Duration value = duration(option, text);
        if (!(mayBeOff && value.isZero()) && (value.toSeconds() < 1 || value.compareTo(LONGEST_PROBE_TIME) > 0)) {
            throw invalid(option, "from 1s to 9h", text);
        }
        time(property, value, KEEP_ALIVE_SECONDS);
    }

    private void time(String property, Duration value, int defaultSeconds) {
        if (!value.equals(Duration.ofSeconds(defaultSeconds))) {
            properties.put(property, Long.toString(Math.min(value.toMillis(), Integer.MAX_VALUE)));
        }
    }

    private void needs(String option, String other) {
        if (given.contains(option) && !given.contains(other)) {
            throw invalid(option + " needs " + other + ".");
        }
    }

    private void oneOf(String... options) {
        List<String> set = Arrays.stream(options).filter(given::contains).toList();
        if (set.size() > 1) {
            throw invalid(String.join(" and ", set) + " each give credentials. Set only one.");
        }
    }

    private static String content(String file) {
        try (InputStream bytes = Files.newInputStream(Path.of(file.replaceFirst("^file:(//)?", "")))) {
            return new String(bytes.readNBytes(MAX_CREDENTIALS_BYTES), StandardCharsets.UTF_8);
        } catch (IOException | InvalidPathException e) {
            throw file.contains("{")
                    ? invalid("gcsCredentialsFile must be a path. For the content, use gcsCredentialsJson.")
                    : invalid("gcsCredentialsFile", "a file that can be read", file);
        }
    }
}
