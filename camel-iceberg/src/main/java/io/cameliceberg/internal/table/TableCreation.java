package io.cameliceberg.internal.table;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.catalog.CatalogAction;
import io.cameliceberg.internal.catalog.TableNames;
import io.cameliceberg.internal.event.TableListener;
import io.cameliceberg.internal.table.TableClient.Loaded;
import java.nio.file.InvalidPathException;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.apache.iceberg.LocationProviders;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.TableProperties;
import org.jspecify.annotations.Nullable;

/** Creates a table, or finds the one that another writer has just created. */
public final class TableCreation {
    private static final int RETRIES = 2;

    /** Catalogs take any text for these, and every later write then fails. */
    private static final Pattern NUMERIC = Pattern.compile("(write|read|commit|history)\\..*"
            + "(-bytes|-ms|-limit|versions-max|num-retries|min-count-to-merge|min-snapshots-to-keep)");

    private final TableClient table;
    private final TableListener listener;
    private final NewTable definition;

    public TableCreation(TableClient table, TableListener listener, NewTable definition) {
        this.table = table;
        this.listener = listener;
        this.definition = definition;
    }

    public TableVersion run() {
        TableNames.check(table.id());
        String location = location();
        Map<String, String> properties = properties();
        Loaded created =
                table.retry(attempt -> createOrFind(location, properties), (attempt, failure) -> attempt <= RETRIES);
        table.giveBack(created);
        return created.version();
    }

    private Loaded createOrFind(@Nullable String location, Map<String, String> properties) {
        IcebergException failure;
        try {
            Map<String, String> all = new HashMap<>(table.catalog().tableDefaults(table.id()));
            all.putAll(properties);
            NewTable asked = table.catalog().wantsLowerCase() ? LowerCaseNames.of(definition) : definition;
            Loaded created = table.create(
                    asked.schema(),
                    location,
                    builder -> builder.withPartitionSpec(asked.spec())
                            .withSortOrder(asked.sortOrder())
                            .withProperties(all));
            if (created != null) {
                listener.tableCreated(table.id().toString(), created.metadata().schema());
                return created;
            }
            failure = new IcebergException(
                    ErrorCode.INVALID_TABLE_NAME,
                    CatalogAction.CREATE.cannot(table.id())
                            + "the name is taken, but not by an Iceberg table. Choose another.");
        } catch (IcebergException e) {
            if (!e.retryable()) {
                throw e;
            }
            failure = e;
        }
        Loaded found = table.borrowFresh();
        if (found == null) {
            throw failure;
        }
        return found;
    }

    private @Nullable String location() {
        String prefix = definition.locationPrefix();
        try {
            return prefix == null || prefix.isEmpty() ? null : TableNames.location(prefix, table.id());
        } catch (InvalidPathException e) {
            throw invalid("tableLocation does not give a path: " + e.getReason() + ".");
        }
    }

    /** Checked here, because a catalog's refusal does not say whether it is about the name or the definition. */
    private Map<String, String> properties() {
        checkProperties(definition.properties(), this::invalid);
        Map<String, String> properties = new HashMap<>();
        properties.put(TableProperties.FORMAT_VERSION, Integer.toString(definition.formatVersion()));
        properties.putAll(definition.properties());
        try {
            TableMetadata.newTableMetadata(
                    definition.schema(), definition.spec(), definition.sortOrder(), "unused", properties);
        } catch (RuntimeException e) {
            throw invalid(e.getMessage() + ". Check tableProperty.*, formatVersion and columns.");
        }
        return properties;
    }

    /** Refuses the values of {@code tableProperty.*} that a catalog would take, although no write could follow. */
    public static void checkProperties(Map<String, String> properties, Function<String, IcebergException> invalid) {
        properties.forEach((name, value) -> {
            if (TableProperties.RESERVED_PROPERTIES.contains(name) && !name.equals(TableProperties.FORMAT_VERSION)) {
                throw invalid.apply("tableProperty." + name + " is reserved by Iceberg. Remove it.");
            }
            if (NUMERIC.matcher(name).matches() && !value.matches("-?[0-9]{1,18}")) {
                throw invalid.apply("tableProperty." + name + " is " + value + ". Give a whole number, with no unit.");
            }
        });
        try {
            LocationProviders.locationsFor("unused", properties);
            TableMetadataParser.getFileExtension(properties.getOrDefault(
                    TableProperties.METADATA_COMPRESSION, TableProperties.METADATA_COMPRESSION_DEFAULT));
        } catch (RuntimeException e) {
            throw invalid.apply(e.getMessage() + ". Check tableProperty.*.");
        }
    }

    private IcebergException invalid(String reason) {
        return new IcebergException(ErrorCode.INVALID_OPTION, CatalogAction.CREATE.cannot(table.id()) + reason);
    }
}
