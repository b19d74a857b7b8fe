package io.cameliceberg.internal.camel.options;

import static io.cameliceberg.internal.camel.options.OptionValues.between;
import static io.cameliceberg.internal.camel.options.OptionValues.choice;
import static io.cameliceberg.internal.camel.options.OptionValues.hasExpression;
import static io.cameliceberg.internal.camel.options.OptionValues.invalid;
import static io.cameliceberg.internal.camel.options.OptionValues.orNull;
import static java.util.Objects.requireNonNullElse;

import io.cameliceberg.IcebergConfiguration;
import io.cameliceberg.IcebergEndpoint;
import io.cameliceberg.internal.camel.producer.MessageExpressions;
import io.cameliceberg.internal.camel.source.table.TailRoute;
import io.cameliceberg.internal.catalog.CatalogOptions;
import io.cameliceberg.internal.format.Excerpts;
import io.cameliceberg.internal.read.Query;
import io.cameliceberg.internal.read.ReadOutput;
import io.cameliceberg.internal.read.TailOptions;
import io.cameliceberg.internal.read.TimeTravel;
import io.cameliceberg.internal.row.ValueOptions;
import io.cameliceberg.internal.scan.RowFilter;
import io.cameliceberg.internal.syntax.ColumnName;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.apache.camel.Exchange;
import org.apache.iceberg.SnapshotRef;
import org.jspecify.annotations.Nullable;

/** Parses and checks the options of a read or a tail, with no I/O. */
public final class ReadSettings {
    private static final int MAX_TAG_LENGTH = 255;

    private final IcebergEndpoint endpoint;
    private final IcebergConfiguration options;
    private final ValueOptions values;

    /** @param options from {@link EndpointOptions#forOperation} */
    public ReadSettings(IcebergEndpoint endpoint, IcebergConfiguration options) {
        this.endpoint = endpoint;
        this.options = options;
        this.values = new SettingsReader(options).values();
    }

    public Query query() {
        String filter = orNull(options.getFilter());
        return new Query(
                filter == null ? RowFilter.NONE : RowFilter.parse("filter", filter),
                ColumnName.parseList("select", requireNonNullElse(orNull(options.getSelect()), "")),
                options.isCaseSensitive(),
                values);
    }

    public long limit() {
        String limit = orNull(options.getLimit());
        if (limit != null && !limit.strip().matches("\\d{1,18}")) {
            throw invalid("limit", "a number of rows", limit);
        }
        return limit == null ? Long.MAX_VALUE : Long.parseLong(limit.strip());
    }

    public ReadOutput output(long bufferBytes) {
        ReadOutput.Type type = choice("outputType", options.getOutputType(), ReadOutput.Type.class);
        if (type != ReadOutput.Type.CSV
                && endpoint.options().isSetByUri("escapeFormulas")
                && options.isEscapeFormulas()) {
            throw invalid("escapeFormulas needs outputType=csv.");
        }
        return new ReadOutput(type, options.isEscapeFormulas(), bufferBytes);
    }

    public Function<Exchange, TimeTravel> timeTravel(PathNames names) {
        Map<String, @Nullable String> points = new LinkedHashMap<>();
        points.put("snapshotId", options.getSnapshotId());
        points.put("asOf", options.getAsOf());
        points.put("tag", orNull(options.getTag()));
        points.put(
                "branch",
                endpoint.options().isSetByUri("branch") || !branch().equals(SnapshotRef.MAIN_BRANCH) ? branch() : null);
        points.values().removeIf(value -> orNull(value) == null);
        // A snapshot that the URI picks wins over one that the component picks.
        if (points.keySet().stream().anyMatch(endpoint.options()::isSetByUri)) {
            points.keySet().removeIf(option -> !endpoint.options().isSetByUri(option));
        }
        if (points.size() > 1) {
            throw invalid("Set only one of " + String.join(" and ", points.keySet()) + ": each picks a snapshot.");
        }
        String option = points.keySet().stream().findAny().orElse("branch");
        String text = requireNonNullElse(points.get(option), SnapshotRef.MAIN_BRANCH);
        Function<@Nullable Object, TimeTravel> travel = switch (option) {
            case "snapshotId" -> TimeTravel::snapshot;
            case "asOf" -> value -> TimeTravel.asOf(value, values);
            case "tag" -> value -> TimeTravel.tag(tagName(value));
            default -> value -> TimeTravel.branch(text);
        };
        if (hasExpression(text)) {
            MessageExpressions.Option expression = names.compile(option, text);
            return exchange -> travel.apply(expression.evaluate(exchange, Object.class));
        }
        TimeTravel fixed = travel.apply(text);
        return exchange -> fixed;
    }

    /** The name that {@code operation=tag} gives. */
    public Function<Exchange, String> tag(PathNames names) {
        MessageExpressions.Option tag = names.compile("tag", requireNonNullElse(options.getTag(), ""));
        return exchange -> tagName(tag.evaluate(exchange, String.class));
    }

    private static String tagName(@Nullable Object value) {
        String name = Objects.toString(value, "");
        if (name.isBlank() || name.length() > MAX_TAG_LENGTH) {
            throw invalid("tag", "a name of 1 to " + MAX_TAG_LENGTH + " characters", Excerpts.of(name));
        }
        return name;
    }

    public TailOptions tail(long bufferBytes, Path spillDirectory) {
        Query query = query();
        if (!query.filter().parameters().isEmpty()) {
            throw invalid("filter cannot bind a header in from(), where there is no message. Write its value.");
        }
        int maxRows = between("maxRowsPerExchange", options.getMaxRowsPerExchange(), 0, Integer.MAX_VALUE);
        return new TailOptions(
                PathNames.ofTable(endpoint).fixed(),
                branch(),
                query,
                output(bufferBytes),
                maxRows == 0 ? Integer.MAX_VALUE : maxRows,
                choice("startFrom", options.getStartFrom(), Choices.StartFrom.class) == Choices.StartFrom.LATEST,
                choice("onChange", options.getOnChange(), TailOptions.OnChange.class),
                spillDirectory,
                catalogDigest());
    }

    private String catalogDigest() {
        CatalogOptions catalog = CatalogSettings.read(options);
        // What follows the path of a URI, or stands before its host, may be a secret.
        String uri = String.valueOf(catalog.catalogUri()).replaceAll("//[^/]*@|[?;].*", "");
        return TailRoute.digest(
                uri,
                catalog.warehouse(),
                catalog.catalogName(),
                catalog.catalog() == null ? null : catalog.catalog().name());
    }

    private String branch() {
        return requireNonNullElse(orNull(options.getBranch()), SnapshotRef.MAIN_BRANCH);
    }
}
