package io.cameliceberg.internal.camel.options;

import static io.cameliceberg.internal.camel.options.OptionValues.invalid;

import io.cameliceberg.IcebergConfiguration;
import io.cameliceberg.IcebergEndpoint;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.camel.producer.MessageExpressions;
import io.cameliceberg.internal.catalog.TableNames;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.ingest.TablePattern;
import java.util.List;
import org.apache.camel.Exchange;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/** Resolves the path of an endpoint that writes no rows to one table or namespace. The rules for names are those of writes. */
public final class PathNames {
    private final String path;
    private final TablePattern pattern;
    private final MessageExpressions expressions;

    private PathNames(IcebergEndpoint endpoint, String tablePath, IcebergConfiguration options) {
        this.path = endpoint.getTable();
        if (!OptionValues.hasExpression(tablePath) && tablePath.contains("*")) {
            throw invalid("The * in iceberg:" + path + " stands for no table or namespace here. It is for writing with"
                    + " tableField; operation=listTables takes a namespace before it, as in iceberg:shop.*.");
        }
        options.setTableField(null);
        this.pattern = new SettingsReader(options).names(tablePath);
        this.expressions =
                new MessageExpressions(endpoint.getCamelContext(), pattern, ProducerSettings.Expressions.NONE);
    }

    public static PathNames ofTable(IcebergEndpoint endpoint) {
        return new PathNames(endpoint, endpoint.getTable(), endpoint.options().copy());
    }

    /** For a path that names a namespace. Its identifiers have that namespace, and a made-up table. */
    public static PathNames ofNamespace(IcebergEndpoint endpoint, String namespace) {
        IcebergConfiguration options = endpoint.options().copy();
        options.setAllowedTables(null);
        return new PathNames(endpoint, namespace + ".table", options);
    }

    public TableIdentifier of(Exchange exchange) {
        return resolve(expressions.pathValues(exchange));
    }

    TableIdentifier fixed() {
        if (pattern.isRouted()) {
            throw invalid("iceberg:" + path + " cannot hold an expression in from(), where there is no message.");
        }
        return resolve(List.of());
    }

    MessageExpressions.Option compile(String option, String text) {
        return expressions.compile(option, text);
    }

    private TableIdentifier resolve(List<@Nullable String> values) {
        try {
            TableIdentifier id = pattern.resolve(values, null);
            TableNames.check(id);
            return id;
        } catch (RowFault fault) {
            throw new IcebergException(ErrorCode.INVALID_TABLE_NAME, "Cannot use " + path + ": " + fault.getMessage());
        }
    }
}
