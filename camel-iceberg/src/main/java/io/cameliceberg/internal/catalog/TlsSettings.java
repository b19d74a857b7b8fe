package io.cameliceberg.internal.catalog;

import java.util.Objects;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * The TLS settings for a catalog. Each endpoint makes a context of its own, so two are equal if their sources are.
 *
 * @param source the bean that the context was made from
 * @param skipVerify the context trusts any certificate, and the host's name is not to be checked either
 */
public record TlsSettings(@Nullable Object source, SSLContext context, boolean skipVerify) {
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof TlsSettings tls && Objects.equals(source, tls.source) && skipVerify == tls.skipVerify;
    }

    @Override
    public int hashCode() {
        return Objects.hash(source, skipVerify);
    }

    @Override
    public String toString() {
        return skipVerify ? "unverified TLS" : "TLS";
    }
}
