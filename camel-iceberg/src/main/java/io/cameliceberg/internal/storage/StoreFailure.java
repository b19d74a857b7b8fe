package io.cameliceberg.internal.storage;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.event.InternalErrors;
import io.cameliceberg.internal.storage.Store.Diagnosis;
import java.security.cert.CertificateException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import javax.net.ssl.SSLException;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.BulkDeletionFailureException;
import org.jspecify.annotations.Nullable;

/** Turns what an SDK threw into a coded error that names the location and the cure, and no secret. */
final class StoreFailure {
    private static final int MAX_REASON_LENGTH = 400;

    private final Cloud cloud;
    private final @Nullable Store store;
    private final Throwable failure;
    private final List<Throwable> causes;
    private final List<String> secrets;

    /** @param store null if it could not be opened */
    StoreFailure(Cloud cloud, @Nullable Store store, Map<String, String> properties, Throwable failure) {
        this.cloud = cloud;
        this.store = store;
        this.failure = failure;
        this.causes = InternalErrors.causes(failure).toList();
        this.secrets = StoreSecrets.in(properties);
    }

    RuntimeException explain(String verb, String location) {
        if (failure instanceof NotFoundException || failure instanceof BulkDeletionFailureException) {
            return (RuntimeException) failure;
        }
        return causes.stream()
                .filter(IcebergException.class::isInstance)
                .map(IcebergException.class::cast)
                .findFirst()
                .orElseGet(() -> code("Cannot " + verb + " " + location + ": "));
    }

    private IcebergException code(String start) {
        Diagnosis diagnosis = diagnosis();
        return new IcebergException(
                diagnosis.code(), start + reason() + ". " + diagnosis.cure(), StoreSecrets.ifSafe(secrets, failure));
    }

    private Diagnosis diagnosis() {
        if (has(LinkageError.class)) {
            return new Diagnosis(ErrorCode.MISSING_DEPENDENCY, "Add " + cloud.artifacts() + ".");
        }
        if (has(CertificateException.class)) {
            return new Diagnosis(
                    ErrorCode.INVALID_OPTION,
                    "The store's certificate is not trusted. Add its authority to the JVM's trust store"
                            + " (javax.net.ssl.trustStore), or check " + endpointOption() + ".");
        }
        if (has(SSLException.class)
                && reason().matches("(?is).*(plaintext|unrecognized SSL message|not an SSL/TLS record).*")) {
            return new Diagnosis(
                    ErrorCode.INVALID_OPTION,
                    "The store does not speak TLS on this port. Check " + endpointOption() + ".");
        }
        Store open = store;
        if (open == null) {
            return new Diagnosis(ErrorCode.INVALID_OPTION, "Check the storage options and catalogProperty.*.");
        }
        return causes.stream()
                .map(open::diagnose)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(new Diagnosis(
                        ErrorCode.STORAGE_UNAVAILABLE,
                        "Check that the store is up, and " + endpointOption() + " if it is set."));
    }

    private String endpointOption() {
        return switch (cloud) {
            case S3 -> "s3Endpoint";
            case GCS -> "gcsEndpoint";
            case AZURE -> "azureEndpoint";
        };
    }

    /** The outermost message says what failed, and the innermost why. */
    private String reason() {
        String outer = text(failure);
        String inner = text(causes.get(causes.size() - 1));
        return outer.contains(inner) ? outer : inner.contains(outer) ? inner : outer + " (" + inner + ")";
    }

    private String text(Throwable cause) {
        String text = cause.getMessage() == null || cause instanceof LinkageError
                ? cause.toString()
                : String.valueOf(cause.getMessage());
        text = StoreSecrets.hide(secrets, text)
                // Azure's advice to developers would crowd out the server's reason.
                .replaceAll("(?s)If you are using a .*personally identifiable information\\.", "")
                .replaceAll("<\\?xml[^>]*>|</?\\w+>", " ")
                .replaceAll("\\s+", " ")
                .strip();
        return text.length() > MAX_REASON_LENGTH ? text.substring(0, MAX_REASON_LENGTH) + ".." : text;
    }

    private boolean has(Class<? extends Throwable> type) {
        return causes.stream().anyMatch(type::isInstance);
    }
}
