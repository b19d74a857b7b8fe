package io.cameliceberg;

import io.cameliceberg.internal.camel.command.AdminProducer;
import io.cameliceberg.internal.camel.command.AlterProducer;
import io.cameliceberg.internal.camel.command.MaintenanceProducer;
import io.cameliceberg.internal.camel.command.ReadProducer;
import io.cameliceberg.internal.camel.command.ReplayProducer;
import io.cameliceberg.internal.camel.command.SnapshotProducer;
import io.cameliceberg.internal.camel.options.EndpointOptions;
import io.cameliceberg.internal.camel.producer.IcebergProducer;
import io.cameliceberg.internal.camel.source.table.IcebergConsumer;
import io.cameliceberg.internal.offsets.EndpointId;
import java.util.Map;
import org.apache.camel.AsyncEndpoint;
import org.apache.camel.AsyncProducer;
import org.apache.camel.Category;
import org.apache.camel.Consumer;
import org.apache.camel.MultipleConsumersSupport;
import org.apache.camel.Processor;
import org.apache.camel.spi.Metadata;
import org.apache.camel.spi.StateRepository;
import org.apache.camel.spi.UriEndpoint;
import org.apache.camel.spi.UriParam;
import org.apache.camel.spi.UriPath;
import org.apache.camel.support.ScheduledPollEndpoint;
import org.apache.camel.support.processor.state.MemoryStateRepository;

/** Write messages to Apache Iceberg tables, and read or tail them. */
@UriEndpoint(
        firstVersion = "0.1.0",
        scheme = "iceberg",
        title = "Apache Iceberg",
        syntax = "iceberg:table",
        category = {Category.BIGDATA, Category.DATABASE},
        headersClass = IcebergConstants.class)
public class IcebergEndpoint extends ScheduledPollEndpoint
        implements AsyncEndpoint, MultipleConsumersSupport, EndpointId {
    @UriPath(
            description =
                    "The table, as namespace.table. It may hold Simple expressions, and an asterisk for tableField.")
    @Metadata(required = true)
    private final String table;

    @UriParam
    private final IcebergConfiguration configuration;

    private final IcebergComponent component;
    private final EndpointOptions options;

    /** The positions of its tails, if they have no {@code stateRepository}. They outlast a restart of the route. */
    private final StateRepository<String, String> positions = new MemoryStateRepository();

    IcebergEndpoint(String uri, IcebergComponent component, String table, IcebergConfiguration configuration) {
        super(uri, component);
        this.component = component;
        this.table = table;
        this.configuration = configuration;
        this.options = new EndpointOptions(this, configuration, configuration::copy);
        // Else pollEnrich would have a tail read a thousand exchanges ahead.
        setPollingConsumerQueueSize(1);
    }

    void applyUri(Map<String, Object> parameters) {
        options.applyUri(parameters, this::configureScheduledPollConsumerProperties);
    }

    @Override
    public AsyncProducer createProducer() {
        if (options.operation().writes()) {
            options.readProducer();
            return new IcebergProducer(this, component);
        }
        return switch (options.operation()) {
            case READ, DESCRIBE -> new ReadProducer(this, component);
            case LIST_NAMESPACES, LIST_TABLES, DROP_TABLE, DROP_NAMESPACE -> new AdminProducer(this, component);
            case ALTER -> new AlterProducer(this, component);
            case COMPACT, EXPIRE_SNAPSHOTS, REMOVE_ORPHANS -> new MaintenanceProducer(this, component);
            case TAG, ROLLBACK, PUBLISH, DROP_BRANCH, DROP_TAG -> new SnapshotProducer(this, component);
            case REPLAY -> new ReplayProducer(this, component);
            default -> throw new IllegalStateException("No producer is made for " + options.operation());
        };
    }

    @Override
    public Consumer createConsumer(Processor processor) throws Exception {
        IcebergConsumer consumer = new IcebergConsumer(this, component, processor, positions);
        configureConsumer(consumer);
        return consumer;
    }

    /** Each route has a position of its own, so several can tail one table. */
    @Override
    public boolean isMultipleConsumersSupported() {
        return true;
    }

    /** The options as the component's own classes use them. Not API. */
    public EndpointOptions options() {
        return options;
    }

    public String getTable() {
        return table;
    }

    public IcebergConfiguration getConfiguration() {
        return configuration;
    }
}
