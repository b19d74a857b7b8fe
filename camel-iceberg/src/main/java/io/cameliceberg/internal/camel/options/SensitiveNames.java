package io.cameliceberg.internal.camel.options;

import io.cameliceberg.StorageConfiguration;
import io.cameliceberg.internal.camel.NewerCamel;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.apache.camel.CamelContext;

/** Tells Camel which of our options are secret. Marking one as such masks it neither in URIs nor in start-up summaries. */
public final class SensitiveNames {
    private static final String OF_SERVERS =
            "catalogPassword,oauth2ClientSecret,bearerToken,schemaRegistryUsername,schemaRegistryPassword,schemaRegistryToken";

    private static final Pattern ADDRESS_OPTION = Pattern.compile("(?i).*(uri|url|endpoint)");

    /** A user before the host, or parameters after it. */
    private static final Pattern CREDENTIALS = Pattern.compile("[@?;]");

    private SensitiveNames() {}

    public static void maskInUris() {
        NewerCamel.addSanitizeKeywords(
                "catalogProperty,catalogHeader,schemaRegistryHeader," + StorageConfiguration.STORAGE_SECRETS);
    }

    /**
     * Masks an option of a URI from now on, if its value may be a secret that Camel would not know for one. When a
     * route fails to start, Camel shows the whole URI.
     */
    static void maskIfDoubtful(String name, Object value, boolean isOption) {
        boolean addressWithCredentials = ADDRESS_OPTION.matcher(name).matches()
                && CREDENTIALS.matcher(String.valueOf(value)).find();
        if (!isOption || addressWithCredentials) {
            NewerCamel.addSanitizeKeywords(name);
        }
    }

    /** There Camel goes by what follows a name's last dot, so each entry of a map has to be named. */
    public static void maskInSummaries(CamelContext context) {
        List<String> names = new ArrayList<>(List.of(OF_SERVERS, StorageConfiguration.STORAGE_SECRETS));
        context.getPropertiesComponent()
                .loadProperties(name -> name.replace("-", "")
                        .toLowerCase(Locale.ROOT)
                        .matches(".*iceberg.*(catalogproperty|catalogheader|registryheader).*"))
                .stringPropertyNames()
                .forEach(name ->
                        names.add(name.substring(name.lastIndexOf('.') + 1).replace("-", "")));
        NewerCamel.addSensitiveKeywords(context, String.join(",", names));
    }
}
