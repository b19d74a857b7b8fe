package io.cameliceberg.internal.camel.options;

import static io.cameliceberg.internal.camel.options.OptionValues.invalid;

import io.cameliceberg.IcebergConfiguration;
import io.cameliceberg.IcebergEndpoint;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import java.util.Arrays;
import java.util.Collection;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.camel.spi.PropertyConfigurer;
import org.apache.camel.spi.PropertyConfigurerGetter;
import org.apache.camel.util.StringHelper;
import org.apache.camel.util.URISupport;

/** Lays the options of a URI over those that its endpoint inherits from the component. */
public final class UriOptions {
    private static final Map<String, Function<IcebergConfiguration, Map<String, Object>>> MAPS = Map.of(
            "catalogproperty", IcebergConfiguration::getCatalogProperty,
            "catalogheader", IcebergConfiguration::getCatalogHeader,
            "schemaregistryheader", IcebergConfiguration::getSchemaRegistryHeader,
            "tableproperty", IcebergConfiguration::getTableProperty,
            "snapshotproperty", IcebergConfiguration::getSnapshotProperty,
            "column", IcebergConfiguration::getColumn);
    private static final Set<String> OF_COMPONENT = Set.of("maxbufferbytes", "spilldirectory");
    private static final Pattern VARIABLE = Pattern.compile("\\$simple\\{env[:.](\\w+)}");

    /** A space where a plus sign most likely was: at the start of a quoted number, or before a time's offset. */
    private static final Pattern LOST_PLUS =
            Pattern.compile("['\"] \\d|\\d:\\d\\d(\\.\\d+)? \\d\\d(:?\\d\\d)?(['\"]|$)");

    private final IcebergEndpoint endpoint;
    private final IcebergConfiguration options;
    private final PropertyConfigurer configurer;

    public UriOptions(IcebergEndpoint endpoint, PropertyConfigurer configurer) {
        this.endpoint = endpoint;
        this.options = endpoint.getConfiguration();
        this.configurer = configurer;
    }

    public void apply(Map<String, Object> parameters) {
        parameters.forEach(this::maskIfDoubtful);
        Object kamelet = parameters.get(KameletParameters.ROUTE);
        Map<String, Object> given = kamelet == null
                ? unwrapped(parameters)
                : KameletParameters.of(endpoint.getCamelContext(), kamelet.toString(), this::isOption);
        if (kamelet != null) {
            given.forEach(this::maskIfDoubtful);
        }
        endpoint.readSchedulerOptions(given);
        dropInherited(given.keySet().stream().map(UriOptions::canonical).collect(Collectors.toSet()));
        given.forEach(this::set);
        endpoint.setByUri = given.entrySet().stream()
                .filter(option -> !"".equals(option.getValue()))
                .map(option -> canonical(option.getKey()))
                .collect(Collectors.toUnmodifiableSet());
        UpkeepSettings.checkSafeguards(options, endpoint.setByUri);
        parameters.clear();
    }

    /** Takes {@code RAW(...)} off. Of the expressions that Camel would evaluate in it now, only variables are fixed. */
    private static Map<String, Object> unwrapped(Map<String, Object> parameters) {
        parameters.forEach((name, value) -> {
            if (canonical(name).matches("filter|asof")
                    && value instanceof String text
                    && !text.startsWith("RAW")
                    && LOST_PLUS.matcher(text).find()) {
                throw invalid(name + " reads " + text + ", and in a URI a + becomes a space. Wrap it in RAW(...).");
            }
        });
        parameters.replaceAll((name, value) -> value instanceof String text && text.startsWith("RAW")
                ? VARIABLE.matcher(text)
                        .replaceAll(variable -> Matcher.quoteReplacement(System.getenv()
                                .getOrDefault(variable.group(1), "")
                                .replace("%", "%25")))
                : value);
        URISupport.resolveRawParameterValues(parameters);
        return parameters;
    }

    private void maskIfDoubtful(String name, Object value) {
        boolean known = isOption(name) || name.startsWith("scheduler.") || name.equals(KameletParameters.ROUTE);
        SensitiveNames.maskIfDoubtful(name, value, known);
    }

    private boolean isOption(String name) {
        String option = canonical(name);
        return name.contains(".")
                ? MAPS.containsKey(option)
                : ((PropertyConfigurerGetter) configurer).getOptionType(option, true) != null;
    }

    public static String canonical(String name) {
        return StringHelper.before(name, ".", name).replace("-", "").toLowerCase(Locale.ROOT);
    }

    /** Drops what the endpoint replaces as a whole, or has no use for. */
    private void dropInherited(Set<String> given) {
        if (given.contains("cataloguri") || given.contains("catalogtype") || given.contains("catalog")) {
            options.resetCatalogOptions();
        } else {
            CatalogSettings.dropInherited(options, given);
        }
        if (given.contains("schemaregistryurl")) {
            options.setSchemaRegistryUsername(null);
            options.setSchemaRegistryPassword(null);
            options.setSchemaRegistryToken(null);
            options.setSchemaRegistryHeader(Map.of());
        }
        String path = endpoint.getTable();
        if (given.contains("deadletteruri")
                || given.contains("deadlettertable")
                || path.equals(options.getDeadLetterTable())) {
            options.setDeadLetterUri(null);
            options.setDeadLetterTable(null);
        }
        if (!path.contains("*")) {
            options.setTableField(null);
            options.setAllowedTables(OptionValues.hasExpression(path) ? options.getAllowedTables() : null);
        }
    }

    private void set(String name, Object value) {
        String option = canonical(name);
        Function<IcebergConfiguration, Map<String, Object>> map = MAPS.get(option);
        boolean entry = name.contains(".");
        if (value instanceof Collection) {
            throw invalid(name + " is set more than once.");
        } else if (map != null && entry) {
            map.apply(options).put(StringHelper.after(name, "."), value);
        } else if (OF_COMPONENT.contains(option)) {
            throw invalid(name + " is shared by all endpoints. Set it on the component: camel.component.iceberg." + name
                    + ".");
        } else if (entry || !configure(name, option, value)) {
            throw invalid(
                    name
                            + " is not an option of the iceberg endpoint. Check its spelling; a value that holds & needs RAW(...).");
        }
    }

    private boolean configure(String name, String option, Object value) {
        Class<?> type = ((PropertyConfigurerGetter) configurer).getOptionType(option, true);
        // Camel would take 4h as a number of milliseconds, and wrap it to fit.
        if ((type == int.class || type == Integer.class) && !value.toString().matches("-?\\d{1,9}|2147483647")) {
            throw invalid(name, "a whole number", value);
        }
        try {
            return configurer.configure(endpoint.getCamelContext(), endpoint, option, value, true);
        } catch (RuntimeException malformed) {
            if (type == boolean.class || type == Boolean.class) {
                throw invalid(name, "true or false", value);
            }
            if (type == long.class || (type != null && type.isEnum())) {
                throw invalid(
                        name, type.isEnum() ? "one of " + Arrays.toString(type.getEnumConstants()) : "a number", value);
            }
            // The value is not shown: it may be a secret that was meant for one of the option's entries.
            String wanted = type == Map.class
                    ? "set by entry, as " + name + ".NAME=value"
                    : "#name, where the registry has a bean of that name and of " + type;
            throw new IcebergException(ErrorCode.INVALID_OPTION, name + " must be " + wanted + ".");
        }
    }
}
