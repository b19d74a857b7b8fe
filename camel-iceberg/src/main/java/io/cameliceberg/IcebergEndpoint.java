package io.cameliceberg;

import io.cameliceberg.internal.camel.options.Operation;
import io.cameliceberg.internal.camel.options.OperationOptions;
import io.cameliceberg.internal.camel.options.PlainTextOptions;
import io.cameliceberg.internal.camel.options.ReadOptionUse;
import io.cameliceberg.internal.camel.options.SettingsReader;
import io.cameliceberg.internal.camel.options.UriOptions;
import io.cameliceberg.internal.camel.producer.AdminProducer;
import io.cameliceberg.internal.camel.producer.IcebergProducer;
import io.cameliceberg.internal.camel.producer.ReadProducer;
import io.cameliceberg.internal.camel.producer.UpkeepProducer;
import io.cameliceberg.internal.camel.source.table.IcebergConsumer;
import io.cameliceberg.internal.camel.source.table.MemoryPositions;
import io.cameliceberg.internal.ingest.WriteSettings;
import java.util.Map;
import java.util.Set;
import org.apache.camel.AsyncEndpoint;
import org.apache.camel.AsyncProducer;
import org.apache.camel.Category;
import org.apache.camel.Consumer;
import org.apache.camel.Processor;
import org.apache.camel.spi.Metadata;
import org.apache.camel.spi.StateRepository;
import org.apache.camel.spi.UriEndpoint;
import org.apache.camel.spi.UriParam;
import org.apache.camel.spi.UriPath;
import org.apache.camel.support.ScheduledPollEndpoint;

/** Write messages to Apache Iceberg tables, and read or tail them. */
@UriEndpoint(
        firstVersion = "0.1.0",
        scheme = "iceberg",
        title = "Apache Iceberg",
        syntax = "iceberg:table",
        category = {Category.BIGDATA, Category.DATABASE},
        headersClass = IcebergConstants.class)
public class IcebergEndpoint extends ScheduledPollEndpoint implements AsyncEndpoint {
    @UriPath(
            description =
                    "The table, as namespace.table. It may hold Simple expressions, and an asterisk for tableField.")
    @Metadata(required = true)
    private final String table;

    @UriParam
    private final IcebergConfiguration configuration;

    private final IcebergComponent component;

    /** The options that the URI itself gives a value, in their canonical spelling. The others are inherited. */
    public Set<String> setByUri = Set.of();

    /** For its tails, if they have no {@code stateRepository}. It outlasts their restarts. */
    public final StateRepository<String, String> positions = new MemoryPositions();

    IcebergEndpoint(String uri, IcebergComponent component, String table, IcebergConfiguration configuration) {
        super(uri, component);
        this.component = component;
        this.table = table;
        this.configuration = configuration;
        // Else pollEnrich would have a tail read a thousand exchanges ahead.
        setPollingConsumerQueueSize(1);
    }

    @Override
    public AsyncProducer createProducer() {
        PlainTextOptions.check(this);
        ReadOptionUse.checkProducer(this);
        return switch (Operation.of(configuration)) {
            case APPEND, OVERWRITE, OVERWRITE_PARTITIONS, REPLACE, UPSERT, DELETE ->
                new IcebergProducer(this, component);
            case READ, DESCRIBE -> new ReadProducer(this, component);
            case LIST_NAMESPACES, LIST_TABLES, DROP_TABLE, DROP_NAMESPACE -> new AdminProducer(this, component);
            case COMPACT, EXPIRE_SNAPSHOTS, REMOVE_ORPHANS -> new UpkeepProducer(this, component);
        };
    }

    @Override
    public Consumer createConsumer(Processor processor) throws Exception {
        PlainTextOptions.check(this);
        ReadOptionUse.checkConsumer(this);
        IcebergConsumer consumer = new IcebergConsumer(this, component, processor);
        configureConsumer(consumer);
        return consumer;
    }

    /** For a source that must look at this endpoint's tables, perhaps before its producer has been made. */
    public WriteSettings writeSettings() {
        OperationOptions.fit(configuration, component.getConfiguration());
        return new SettingsReader(configuration).read(table, component.spillPath());
    }

    /** Whether the URI sets the option, rather than inherit it from the component. */
    public boolean sets(String option) {
        return setByUri.contains(UriOptions.canonical(option));
    }

    /** Takes Camel's {@code scheduler.*} out of the options. */
    public void readSchedulerOptions(Map<String, Object> options) {
        configureScheduledPollConsumerProperties(options);
    }

    public String getTable() {
        return table;
    }

    public IcebergConfiguration getConfiguration() {
        return configuration;
    }
}
