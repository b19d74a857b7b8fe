package io.cameliceberg.internal.storage;

import com.google.auth.Credentials;
import com.google.auth.oauth2.ExternalAccountCredentials;
import com.google.auth.oauth2.GoogleCredentials;
import com.google.auth.oauth2.ImpersonatedCredentials;
import com.google.auth.oauth2.ServiceAccountCredentials;
import com.google.auth.oauth2.UserCredentials;
import com.google.cloud.NoCredentials;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.apache.iceberg.gcp.GCPProperties;
import org.jspecify.annotations.Nullable;

/** The credentials for Google Cloud Storage. */
final class GcsSignIn {
    private GcsSignIn() {}

    /** Null for the SDK's default chain. */
    static @Nullable Credentials credentials(GCPProperties settings, Supplier<Map<String, String>> current) {
        if (settings.oauth2Token().isPresent()) {
            return new Token(current);
        }
        if (settings.noAuth()) {
            return NoCredentials.getInstance();
        }
        String json = settings.properties().get(StoreProperties.GCS_CREDENTIALS_JSON);
        GoogleCredentials own = json == null ? null : parse(json);
        if (settings.impersonateServiceAccount().isEmpty()) {
            return own;
        }
        try {
            return ImpersonatedCredentials.create(
                    own != null ? own : GoogleCredentials.getApplicationDefault(),
                    settings.impersonateServiceAccount().get(),
                    settings.impersonateDelegates(),
                    settings.impersonateScopes(),
                    settings.impersonateLifetimeSeconds());
        } catch (IOException e) {
            throw new IcebergException(
                    ErrorCode.ACCESS_DENIED, "Cannot find credentials to impersonate with. Set gcsCredentialsFile.", e);
        }
    }

    private static GoogleCredentials parse(String json) {
        GcsCredentialsType type = GcsCredentialsType.of(json);
        try (InputStream bytes = new ByteArrayInputStream(json.getBytes(StandardCharsets.UTF_8))) {
            return switch (Objects.requireNonNull(type)) {
                case SERVICE_ACCOUNT -> ServiceAccountCredentials.fromStream(bytes);
                case AUTHORIZED_USER -> UserCredentials.fromStream(bytes);
                case IMPERSONATED_SERVICE_ACCOUNT -> ImpersonatedCredentials.fromStream(bytes);
                case EXTERNAL_ACCOUNT -> ExternalAccountCredentials.fromStream(bytes);
            };
        } catch (IOException | RuntimeException malformed) {
            // The SDK's message may quote the key.
            throw new IcebergException(
                    ErrorCode.INVALID_OPTION,
                    "Cannot read the Google credentials: a field is missing or malformed. Set gcsCredentialsFile or"
                            + " gcsCredentialsJson to the file as Google issued it.");
        }
    }

    /** An access token that somebody else renews. */
    private static final class Token extends Credentials {
        private static final long serialVersionUID = 1L;

        private final transient Supplier<Map<String, String>> current;

        Token(Supplier<Map<String, String>> current) {
            this.current = current;
        }

        @Override
        public Map<String, List<String>> getRequestMetadata(@Nullable URI uri) {
            return Map.of("Authorization", List.of("Bearer " + current.get().get(GCPProperties.GCS_OAUTH2_TOKEN)));
        }

        @Override
        public String getAuthenticationType() {
            return "OAuth2";
        }

        @Override
        public boolean hasRequestMetadata() {
            return true;
        }

        @Override
        public boolean hasRequestMetadataOnly() {
            return true;
        }

        @Override
        public void refresh() {}
    }
}
