package io.cameliceberg.internal.camel.options;

import static io.cameliceberg.internal.camel.options.OptionValues.choice;
import static io.cameliceberg.internal.camel.options.OptionValues.hasExpression;
import static io.cameliceberg.internal.camel.options.OptionValues.invalid;
import static io.cameliceberg.internal.camel.options.OptionValues.orNull;

import io.cameliceberg.IcebergComponent;
import io.cameliceberg.IcebergConfiguration;
import io.cameliceberg.IcebergEndpoint;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.catalog.CatalogKind;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.camel.util.StringHelper;
import org.apache.iceberg.catalog.Catalog;
import org.jspecify.annotations.Nullable;

/**
 * Takes the options of one endpoint from text to immutable settings, in three steps:
 *
 * <ol>
 *   <li>{@link #applyUri} lays the URI's options over those that the endpoint inherits from the component.
 *   <li>{@link #forOperation} checks them against the {@link OptionTable}, once the route shows what the endpoint does.
 *   <li>{@link SettingsReader} parses them for a write, and {@link ReadSettings} for a read or a tail.
 * </ol>
 *
 * No step asks a server, so a bad option fails the route's start even while the catalog is down.
 */
public final class EndpointOptions {
    /** A generated password may hold a dollar and a brace, so a secret is refused only if it names one of these. */
    private static final Pattern EXPRESSION_IN_SECRET =
            Pattern.compile("\\$(simple)?\\{(in\\.|header|body|exchange|variable|env|sys|properties|bean|date)[^}]*}");

    private final IcebergEndpoint endpoint;

    /** The endpoint's own, which a program may still change with its setters. */
    private final IcebergConfiguration configuration;

    private final Supplier<IcebergConfiguration> copies;
    /** The component's, as it was when the endpoint was made. */
    private final IcebergConfiguration inherited;

    private Set<String> setByUri = Set.of();
    private volatile @Nullable ProducerSettings producer;

    /** @param copies of the configuration, as it is at each call */
    public EndpointOptions(
            IcebergEndpoint endpoint, IcebergConfiguration configuration, Supplier<IcebergConfiguration> copies) {
        this.endpoint = endpoint;
        this.configuration = configuration;
        this.copies = copies;
        this.inherited = copies.get();
    }

    /** @param schedulerOptions takes Camel's {@code scheduler.*} options out of a map */
    public void applyUri(Map<String, Object> parameters, Consumer<Map<String, Object>> schedulerOptions) {
        UriOptions uri = new UriOptions(endpoint);
        Map<String, Object> given = uri.read(parameters);
        schedulerOptions.accept(given);
        dropReplaced(given.keySet().stream().map(OptionTable::canonical).collect(Collectors.toSet()));
        given.forEach(uri::set);
        setByUri = given.entrySet().stream()
                .filter(option -> !"".equals(option.getValue()))
                .map(option -> OptionTable.canonical(option.getKey()))
                .collect(Collectors.toUnmodifiableSet());
        parameters.clear();
    }

    /** Drops the inherited options that the URI replaces as a whole. Above all, no credential may go to another server. */
    private void dropReplaced(Set<String> given) {
        if (given.contains("cataloguri") || given.contains("catalogtype") || given.contains("catalog")) {
            reset(option -> option.group().equals("catalog") || option.group().equals("storage"));
        } else {
            CatalogKind catalog = CatalogSettings.kind(configuration);
            reset(option -> !option.appliesTo(catalog));
            Set<OptionRule.Authentication> chosen = OptionTable.where(
                            option -> authenticates(option) && given.contains(OptionTable.canonical(option.name())))
                    .stream()
                    .map(option -> option.rule().authentication())
                    .collect(Collectors.toSet());
            if (!chosen.isEmpty()) {
                reset(option ->
                        authenticates(option) && !chosen.contains(option.rule().authentication()));
            }
        }
        if (given.contains("schemaregistryurl")) {
            reset(option -> option.group().equals("registry"));
        }
        String path = endpoint.getTable();
        if (given.contains("deadletteruri")
                || given.contains("deadlettertable")
                || path.equals(configuration.getDeadLetterTable())) {
            configuration.setDeadLetterUri(null);
            configuration.setDeadLetterTable(null);
        }
        if (!path.contains("*")) {
            configuration.setTableField(null);
            configuration.setAllowedTables(hasExpression(path) ? configuration.getAllowedTables() : null);
        }
    }

    private void reset(Predicate<OptionTable.Option> condition) {
        OptionTable.where(condition).forEach(option -> option.reset(configuration));
    }

    private static boolean authenticates(OptionTable.Option option) {
        return option.rule().authentication() != OptionRule.Authentication.NONE;
    }

    /**
     * Gives an endpoint that names no catalog the registry's only {@link Catalog} bean. Camel's own autowiring would set
     * the bean on the component, where it would conflict with the {@code warehouse} of any endpoint.
     */
    public void autowireCatalog() {
        boolean named = configuration.getCatalog() != null
                || !configuration.getCatalogProperty().isEmpty()
                || Stream.of(
                                configuration.getWarehouse(),
                                configuration.getCatalogUri(),
                                configuration.getCatalogType(),
                                configuration.getMetadataFile())
                        .anyMatch(value -> orNull(value) != null);
        if (!named && endpoint.isAutowiredEnabled() && endpoint.getComponent().isAutowiredEnabled()) {
            configuration.setCatalog(endpoint.getCamelContext().getRegistry().findSingleByType(Catalog.class));
        }
    }

    /** What the endpoint does in {@code to()}. */
    public Operation operation() {
        return choice("operation", configuration.getOperation(), Operation.class);
    }

    /** A copy of the configuration, which the caller may change. */
    IcebergConfiguration copy() {
        return copies.get();
    }

    /** Whether the URI gives the option a value. */
    boolean isSetByUri(String option) {
        return setByUri.contains(OptionTable.canonical(option));
    }

    /** Whether the URI, or a setter of this endpoint's configuration, gives the option a value. */
    public boolean isSetHere(String name) {
        return OptionTable.where(option -> option.name().equals(name)).stream().anyMatch(this::isTurnedOnHere);
    }

    /** The settings of a writing endpoint. A source may ask for them before the endpoint's producer has been made. */
    public ProducerSettings producer() {
        ProducerSettings known = producer;
        return known == null ? readProducer() : known;
    }

    /** Reads the settings anew, since a program may change the configuration before it starts a route again. */
    public ProducerSettings readProducer() {
        Operation operation = operation();
        ProducerSettings settings = new SettingsReader(forOperation(operation))
                .producer(
                        operation,
                        endpoint.getTable(),
                        ((IcebergComponent) endpoint.getComponent()).runtime().spillPath());
        producer = settings;
        return settings;
    }

    /** The settings of {@code operation=replay}: those of an upsert if it has {@code orderField} or {@code keys=none}, else of an append. */
    public ProducerSettings replay() {
        IcebergConfiguration given = forOperation(Operation.REPLAY);
        boolean upserts = orNull(given.getOrderField()) != null;
        if (!upserts && "none".equalsIgnoreCase(given.getKeys())) {
            given.setKeys(null);
            upserts = true;
        }
        if (orNull(given.getDeadLetterTable()) == null) {
            throw invalid("operation=replay needs deadLetterTable, the table that holds the letters.");
        } else if (!upserts
                && Stream.of(given.getKeys(), given.getCdcField(), given.getSoftDeleteField())
                        .anyMatch(value -> orNull(value) != null)) {
            throw invalid("operation=replay changes rows by their keys only with orderField, so that an old letter"
                    + " cannot undo a newer change.");
        }
        return new SettingsReader(given)
                .producer(
                        upserts ? Operation.UPSERT : Operation.APPEND,
                        endpoint.getTable(),
                        ((IcebergComponent) endpoint.getComponent()).runtime().spillPath());
    }

    /**
     * A copy of the configuration in which the options that do not apply to the operation are turned off.
     *
     * @throws IcebergException if the endpoint sets such an option itself, or an option holds an expression in vain
     */
    public IcebergConfiguration forOperation(Operation operation) {
        refuseExpressions();
        if (operation == Operation.TAIL && isSetByUri("operation") && operation() != Operation.READ) {
            throw invalid("from() tails a table, and takes no operation. Use "
                    + operation().usage() + " in to(), after a timer.");
        }
        IcebergConfiguration applicable = copies.get();
        for (OptionTable.Option option : OptionTable.where(option -> !option.appliesTo(operation))) {
            List<Operation> takers = option.takers();
            boolean isIgnored = !operation.writes()
                    && !takers.isEmpty()
                    && takers.stream().allMatch(taker -> taker.writes() || taker == Operation.REPLAY);
            if (!isIgnored && isTurnedOnHere(option)) {
                throw invalid(option.name() + " " + refusal(option, operation));
            }
            option.turnOff(applicable);
        }
        if (operation.appends() && !isSetHere("cdcFormat")) {
            // The component's cdcFormat is for its upserts. Its appends may be of anything, such as dead letters.
            applicable.setCdcFormat(null);
        }
        return applicable;
    }

    /** Whether the URI, or a setter of this endpoint's configuration, has given the option a value that has an effect. */
    private boolean isTurnedOnHere(OptionTable.Option option) {
        Object value = option.get(configuration);
        String text = Objects.toString(value, "");
        return !text.isEmpty()
                && !text.equalsIgnoreCase(option.rule().off())
                && (isSetByUri(option.name()) || !Objects.equals(value, option.get(inherited)));
    }

    private static String refusal(OptionTable.Option option, Operation operation) {
        OptionRule rule = option.rule();
        if (!rule.refusal().isEmpty()) {
            return rule.refusal() + ". The endpoint is used with " + operation.usage() + ".";
        } else if (option.takers().isEmpty()) {
            return "does not apply to " + operation.usage() + ". Remove it.";
        }
        String takers = option.takers().stream().sorted().map(Operation::usage).collect(Collectors.joining(" or "));
        return "is for " + takers + ", and not for " + operation.usage() + ".";
    }

    /** Refuses an option that the configuration's catalog does not take, and two ways to authenticate to it. */
    static void checkCatalogOptions(IcebergConfiguration configuration) {
        CatalogKind catalog = CatalogSettings.kind(configuration);
        OptionTable.Option first = null;
        for (OptionTable.Option option : OptionTable.all()) {
            Object value = option.get(configuration);
            if (value == null || value.equals("") || value.equals(false) || value.equals(Map.of())) {
                continue;
            }
            if (!option.appliesTo(catalog)) {
                throw invalid(option.name() + (option.isMap() ? ".*" : "") + " does not apply to " + catalog.title()
                        + ". Remove it, or check catalogUri and catalogType.");
            }
            if (authenticates(option)) {
                first = first == null ? option : first;
                if (first.rule().authentication() != option.rule().authentication()) {
                    throw invalid(
                            first.name() + " and " + option.name() + " are both set. Use one way to authenticate.");
                }
            }
        }
    }

    /** Refuses {@code ${...}} in each option that would take it as plain text, even if the endpoint only inherits it. */
    private void refuseExpressions() {
        for (OptionTable.Option option :
                OptionTable.where(option -> !option.rule().allowsExpression())) {
            refuseExpression(option.name(), option.get(configuration), option.isSecret());
        }
        refuseExpression("schedulerProperties", endpoint.getSchedulerProperties(), false);
        // The options of the dead letters' endpoint are its own affair, as is the path of an iceberg endpoint.
        String letters = configuration.getDeadLetterUri();
        if (letters != null && !letters.startsWith("iceberg:")) {
            refuseExpression(
                    "deadLetterUri, up to its question mark,", StringHelper.before(letters, "?", letters), false);
        }
    }

    /** The message leaves the value out, since it may be a secret. */
    private static void refuseExpression(String name, @Nullable Object value, boolean secret) {
        if (value instanceof Map<?, ?> entries) {
            entries.forEach((key, entry) -> {
                refuseExpression("The name of a " + name, key, false);
                refuseExpression(name + "." + key, entry, secret);
            });
        } else if (value instanceof String text
                && (secret ? EXPRESSION_IN_SECRET.matcher(text).find() : hasExpression(text))) {
            throw invalid(name + " is the same for every message, and cannot hold an expression. For a"
                    + " value from the configuration, write {{name}} or {{env:NAME}}.");
        }
    }
}
