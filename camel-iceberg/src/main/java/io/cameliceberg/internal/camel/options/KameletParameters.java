package io.cameliceberg.internal.camel.options;

import static io.cameliceberg.internal.camel.options.OptionValues.invalid;

import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.camel.CamelContext;
import org.apache.camel.model.Model;
import org.apache.camel.model.RouteDefinition;
import org.apache.camel.util.StringHelper;
import org.jspecify.annotations.Nullable;

/**
 * Exactly the options that one of our Kamelets was given. Its template alone would drop a misspelt name and every
 * {@code prefix.*} option, and would fill in an option that is not set from any variable of that name, such as
 * {@code BRANCH} or {@code COLUMNS}.
 */
public final class KameletParameters {
    /** The parameter by which a template names the route that was made from it. */
    public static final String ROUTE = "kameletRoute";

    /** The path, and what Camel and Camel K pass to every Kamelet. */
    private static final Set<String> NO_OPTIONS = Set.of(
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

    private KameletParameters() {}

    static Map<String, Object> of(CamelContext context, String routeId, Predicate<String> isOption) {
        Model model = context.getCamelContextExtension().getContextPlugin(Model.class);
        RouteDefinition route = model == null ? null : model.getRouteDefinition(routeId);
        if (route == null || route.getRouteTemplateContext() == null) {
            throw invalid(ROUTE, "the id of a Kamelet's route", routeId);
        }
        Map<String, Object> given = route.getRouteTemplateContext().getParameters();
        Map<String, Object> options = new LinkedHashMap<>();
        // Variables come last, and so win over properties, as elsewhere in Camel.
        for (String name : given.keySet().stream()
                .sorted(Comparator.comparing(KameletParameters::isVariable))
                .toList()) {
            String option = name.contains(".") ? name : name.replaceAll("[-_]", "");
            // Camel also passes what is meant for the Kamelet's other uses, under their ids.
            boolean foreign =
                    !isOption.test(option) && (isVariable(name) || isForAnId(StringHelper.after(name, "."), isOption));
            String value = context.resolvePropertyPlaceholders(String.valueOf(given.get(name)));
            if (!foreign && value != null && !NO_OPTIONS.contains(option.toLowerCase(Locale.ROOT))) {
                options.put(option, value.replaceFirst("(?s)^RAW(?:\\((.*)\\)|\\{(.*)})$", "$1$2"));
            }
        }
        return options;
    }

    private static boolean isVariable(String name) {
        return name.matches("[A-Z0-9_]+");
    }

    private static boolean isForAnId(@Nullable String afterId, Predicate<String> isOption) {
        return afterId != null && (afterId.equals("table") || isOption.test(afterId));
    }
}
