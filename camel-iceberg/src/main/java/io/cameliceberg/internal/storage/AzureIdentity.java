package io.cameliceberg.internal.storage;

import com.azure.core.credential.TokenCredential;
import com.azure.identity.DefaultAzureCredentialBuilder;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import java.util.Map;
import org.apache.iceberg.azure.AdlsTokenCredentialProviders;

/** Microsoft Entra ID. Only this class needs the SDK's identity module. */
final class AzureIdentity {
    private AzureIdentity() {}

    static TokenCredential of(Map<String, String> properties) {
        boolean users = properties.containsKey("adls.token-credential-provider");
        try {
            return users ? AdlsTokenCredentialProviders.from(properties).credential() : DefaultChain.create();
        } catch (LinkageError e) {
            throw new IcebergException(
                    ErrorCode.MISSING_DEPENDENCY,
                    users
                            ? "Cannot use adls.token-credential-provider. Add org.apache.iceberg:iceberg-azure."
                            : "Cannot sign in to Azure with its default chain. Add com.azure:azure-identity, or set"
                                    + " azureAccessKey, azureSasToken or azureConnectionString.",
                    e);
        }
    }

    /** Apart, since checking a class loads the types that its methods return. */
    private static final class DefaultChain {
        static TokenCredential create() {
            return new DefaultAzureCredentialBuilder().build();
        }
    }
}
