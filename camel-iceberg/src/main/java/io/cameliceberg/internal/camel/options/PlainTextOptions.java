package io.cameliceberg.internal.camel.options;

import io.cameliceberg.IcebergEndpoint;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.camel.spi.EndpointUriFactory;
import org.apache.camel.spi.PropertyConfigurerGetter;
import org.apache.camel.util.StringHelper;
import org.jspecify.annotations.Nullable;

/** Refuses a Simple expression in every option that would take it as text, also in one that the endpoint inherits. */
public final class PlainTextOptions {
    /** These evaluate an expression, but for the filter, whose parser says what to write in its place. */
    private static final Set<String> EVALUATED = Set.of(
            "table", "column", "partitionSpec", "keys", "idempotencyKey", "batchCheck", "asOf", "snapshotId", "filter");

    /** A generated password may hold a dollar and a brace, so a secret is refused only if it names one of these. */
    private static final Pattern IN_A_SECRET =
            Pattern.compile("\\$(simple)?\\{(in\\.|header|body|exchange|variable|env|sys|properties|bean|date)[^}]*}");

    private PlainTextOptions() {}

    public static void check(IcebergEndpoint endpoint) {
        PropertyConfigurerGetter getter = (PropertyConfigurerGetter)
                Objects.requireNonNull(endpoint.getComponent()).getEndpointPropertyConfigurer();
        // Its class is generated after this one is compiled.
        EndpointUriFactory options = Objects.requireNonNull(
                endpoint.getCamelContext().getCamelContextExtension().getEndpointUriFactory("iceberg"));
        for (String option : options.propertyNames()) {
            Object value = EVALUATED.contains(option)
                    ? null
                    : Objects.requireNonNull(getter).getOptionValue(endpoint, option, false);
            boolean secret = options.secretPropertyNames().contains(option);
            if (value instanceof Map<?, ?> entries) {
                entries.forEach((name, entry) -> {
                    check("The name of a " + option, name, false);
                    check(option + "." + name, entry, secret);
                });
            } else if (option.equals("deadLetterUri") && value instanceof String uri) {
                // The options of that endpoint are its own affair, as is the path of one of ours.
                check(
                        option + ", up to its question mark,",
                        uri.startsWith("iceberg:") ? null : StringHelper.before(uri, "?", uri),
                        false);
            } else {
                check(option, value, secret);
            }
        }
    }

    /** The message leaves the value out, since it may be a secret. */
    private static void check(String option, @Nullable Object value, boolean secret) {
        if (value instanceof String text
                && (secret ? IN_A_SECRET.matcher(text).find() : OptionValues.hasExpression(text))) {
            throw OptionValues.invalid(option + " is the same for every message, and cannot hold an expression. For a"
                    + " value from the configuration, write {{name}} or {{env:NAME}}.");
        }
    }
}
