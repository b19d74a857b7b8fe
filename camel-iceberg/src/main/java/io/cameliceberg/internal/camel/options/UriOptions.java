package io.cameliceberg.internal.camel.options;

import static io.cameliceberg.internal.camel.options.OptionValues.invalid;

import io.cameliceberg.IcebergEndpoint;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.camel.CamelContext;
import org.apache.camel.model.Model;
import org.apache.camel.model.RouteDefinition;
import org.apache.camel.spi.PropertyConfigurer;
import org.apache.camel.spi.PropertyConfigurerGetter;
import org.apache.camel.util.StringHelper;
import org.apache.camel.util.URISupport;
import org.jspecify.annotations.Nullable;

/**
 * Reads the options of a URI, or of one of our Kamelets, and sets them on the endpoint. Camel's own binding would wrap
 * numbers that are too large, evaluate expressions once with no message, and show secrets in its errors.
 */
public final class UriOptions {
    /** The parameter by which a Kamelet's template names the route that was made from it. */
    public static final String KAMELET_ROUTE = "kameletRoute";

    /** The parameters of a Kamelet that are no options: the path, and what Camel and Camel K pass to every Kamelet. */
    private static final Set<String> KAMELET_PLUMBING = Set.of(
            "table",
            "templateid",
            "routeid",
            "uuid",
            "noerrorhandler",
            "bridgeerrorhandler",
            "parentrouteid",
            "parentprocessorid",
            "kameletversion",
            "kameletnamespace");

    private static final Set<String> COMPONENT_ONLY = Set.of("maxbufferbytes", "spilldirectory");
    private static final Pattern ENVIRONMENT_VARIABLE = Pattern.compile("\\$simple\\{env[:.](\\w+)}");

    /** A space where a plus sign most likely was: at the start of a quoted number, or before a time's offset. */
    private static final Pattern LOST_PLUS =
            Pattern.compile("['\"] \\d|\\d:\\d\\d(\\.\\d+)? \\d\\d(:?\\d\\d)?(['\"]|$)");

    private final IcebergEndpoint endpoint;
    private final PropertyConfigurer configurer;

    UriOptions(IcebergEndpoint endpoint) {
        this.endpoint = endpoint;
        this.configurer = Objects.requireNonNull(endpoint.getComponent().getEndpointPropertyConfigurer());
    }

    /** The options that the user gave, with {@code RAW(...)} taken off their values. */
    Map<String, Object> read(Map<String, Object> parameters) {
        parameters.forEach(this::maskIfDoubtful);
        Object kameletRoute = parameters.get(KAMELET_ROUTE);
        if (kameletRoute == null) {
            return unwrapRaw(parameters);
        }
        Map<String, Object> given = kameletParameters(kameletRoute.toString());
        given.forEach(this::maskIfDoubtful);
        return given;
    }

    private void maskIfDoubtful(String name, Object value) {
        SensitiveNames.maskIfDoubtful(
                name, value, isOption(name) || name.startsWith("scheduler.") || name.equals(KAMELET_ROUTE));
    }

    /** Camel would evaluate every {@code $simple{...}} in a raw value now. This resolves only environment variables. */
    private static Map<String, Object> unwrapRaw(Map<String, Object> parameters) {
        parameters.forEach((name, value) -> {
            if (OptionTable.canonical(name).matches("filter|asof")
                    && value instanceof String text
                    && !text.startsWith("RAW")
                    && LOST_PLUS.matcher(text).find()) {
                throw invalid(name + " reads " + text + ", and in a URI a + becomes a space. Wrap it in RAW(...).");
            }
        });
        parameters.replaceAll((name, value) -> value instanceof String text && text.startsWith("RAW")
                ? ENVIRONMENT_VARIABLE
                        .matcher(text)
                        .replaceAll(variable -> Matcher.quoteReplacement(System.getenv()
                                .getOrDefault(variable.group(1), "")
                                .replace("%", "%25")))
                : value);
        URISupport.resolveRawParameterValues(parameters);
        return parameters;
    }

    /**
     * Exactly the options that the Kamelet was given. The URI that its template makes would drop a misspelt name and every
     * {@code prefix.*} option, and would fill in an unset option from any environment variable of that name, such as
     * {@code BRANCH} or {@code COLUMNS}.
     */
    private Map<String, Object> kameletParameters(String routeId) {
        CamelContext context = endpoint.getCamelContext();
        Model model = context.getCamelContextExtension().getContextPlugin(Model.class);
        RouteDefinition route = model == null ? null : model.getRouteDefinition(routeId);
        if (route == null || route.getRouteTemplateContext() == null) {
            throw invalid(KAMELET_ROUTE, "the id of a Kamelet's route", routeId);
        }
        Map<String, Object> given = route.getRouteTemplateContext().getParameters();
        Map<String, Object> options = new LinkedHashMap<>();
        // Environment variables come last, and so win over properties, as elsewhere in Camel.
        for (String name : given.keySet().stream()
                .sorted(Comparator.comparing(UriOptions::isEnvironmentVariable))
                .toList()) {
            String option = name.contains(".") ? name : name.replaceAll("[-_]", "");
            boolean isForeign = !isOption(option) && (isEnvironmentVariable(name) || isForAnotherUse(name));
            String value = context.resolvePropertyPlaceholders(String.valueOf(given.get(name)));
            if (!isForeign && value != null && !KAMELET_PLUMBING.contains(option.toLowerCase(Locale.ROOT))) {
                options.put(option, value.replaceFirst("(?s)^RAW(?:\\((.*)\\)|\\{(.*)})$", "$1$2"));
            }
        }
        return options;
    }

    private static boolean isEnvironmentVariable(String name) {
        return name.matches("[A-Z0-9_]+");
    }

    /** Camel also passes the properties of the Kamelet's other uses, each after the id of its use: {@code left.branch}. */
    private boolean isForAnotherUse(String name) {
        String afterId = StringHelper.after(name, ".");
        return afterId != null && (afterId.equals("table") || isOption(afterId));
    }

    /** Whether it is an option of ours or of Camel's, or an entry of one of our maps. */
    private boolean isOption(String name) {
        OptionTable.Option option = OptionTable.find(name);
        return name.contains(".") ? option != null && option.isMap() : typeOf(name) != null;
    }

    private @Nullable Class<?> typeOf(String name) {
        return ((PropertyConfigurerGetter) configurer).getOptionType(OptionTable.canonical(name), true);
    }

    void set(String name, Object value) {
        if (value instanceof Collection) {
            throw invalid(name + " is set more than once.");
        } else if (COMPONENT_ONLY.contains(OptionTable.canonical(name))) {
            throw invalid(name + " is shared by all endpoints. Set it on the component: camel.component.iceberg." + name
                    + ".");
        } else if (!isOption(name)) {
            throw invalid(
                    name
                            + " is not an option of the iceberg endpoint. Check its spelling; a value that holds & needs RAW(...).");
        } else if (name.contains(".")) {
            OptionTable.get(name).entriesIn(endpoint.getConfiguration()).put(StringHelper.after(name, "."), value);
        } else {
            convertAndSet(name, value);
        }
    }

    private void convertAndSet(String name, Object value) {
        Class<?> type = Objects.requireNonNull(typeOf(name));
        // Camel would take 4h as a number of milliseconds, and wrap it to fit.
        if ((type == int.class || type == Integer.class) && !value.toString().matches("-?\\d{1,9}|2147483647")) {
            throw invalid(name, "a whole number", value);
        }
        try {
            configurer.configure(endpoint.getCamelContext(), endpoint, OptionTable.canonical(name), value, true);
        } catch (RuntimeException malformed) {
            if (type == boolean.class || type == Boolean.class) {
                throw invalid(name, "true or false", value);
            }
            if (type == long.class || type.isEnum()) {
                throw invalid(
                        name, type.isEnum() ? "one of " + Arrays.toString(type.getEnumConstants()) : "a number", value);
            }
            // The value is not shown: it may be a secret that was meant for one of the option's entries.
            String wanted = type == Map.class
                    ? "set by entry, as " + name + ".NAME=value"
                    : "#name, where the registry has a bean of that name and of " + type;
            throw invalid(name + " must be " + wanted + ".");
        }
    }
}
