package io.cameliceberg.internal.camel.options;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.camel.CamelContext;
import org.apache.camel.util.URISupport;

/**
 * Tells Camel which of our options are secret. {@code @UriParam(secret = true)} alone masks an option neither in the URIs
 * that Camel logs nor in its start-up summary.
 */
public final class SensitiveNames {
    private static final Pattern ADDRESS_OPTION = Pattern.compile("(?i).*(uri|url|endpoint)");

    /** A user before the host, or parameters after it. */
    private static final Pattern CREDENTIALS = Pattern.compile("[@?;]");

    private SensitiveNames() {}

    public static void maskInUris() {
        OptionTable.where(option -> option.isSecret()).forEach(option -> URISupport.addSanitizeKeywords(option.name()));
    }

    /**
     * Masks a parameter from now on if it may hold a secret: its name may be a misspelt {@code bearerToken}, or its value
     * an address with a password. When a route fails to start, Camel shows the whole URI.
     */
    static void maskIfDoubtful(String name, Object value, boolean isOption) {
        boolean addressWithCredentials = ADDRESS_OPTION.matcher(name).matches()
                && CREDENTIALS.matcher(String.valueOf(value)).find();
        if (!isOption || addressWithCredentials) {
            URISupport.addSanitizeKeywords(name);
        }
    }

    /** In the summary, Camel goes by what follows a name's last dot, so each entry of a secret map has to be named. */
    public static void maskInSummaries(CamelContext context) {
        List<String> names = new ArrayList<>();
        List<String> maps = new ArrayList<>();
        for (OptionTable.Option option : OptionTable.where(option -> option.isSecret())) {
            (option.isMap() ? maps : names).add(option.name());
        }
        Pattern entry = Pattern.compile("(?i).*iceberg.*(" + String.join("|", maps) + ").*");
        context.getPropertiesComponent()
                .loadProperties(name -> entry.matcher(name.replace("-", "")).matches())
                .stringPropertyNames()
                .forEach(name ->
                        names.add(name.substring(name.lastIndexOf('.') + 1).replace("-", "")));

        String ours = String.join(",", names);
        String known = requireNonNullElse(context.getCamelContextExtension().getAdditionalSensitiveKeywords(), "");
        if (!known.contains(ours)) {
            context.getCamelContextExtension()
                    .setAdditionalSensitiveKeywords(known.isEmpty() ? ours : known + "," + ours);
        }
    }
}
