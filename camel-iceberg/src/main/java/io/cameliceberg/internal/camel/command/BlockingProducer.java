package io.cameliceberg.internal.camel.command;

import io.cameliceberg.IcebergComponent;
import io.cameliceberg.IcebergEndpoint;
import io.cameliceberg.internal.event.InternalErrors;
import io.cameliceberg.internal.runtime.ComponentRuntime;
import java.util.Objects;
import org.apache.camel.AsyncCallback;
import org.apache.camel.Exchange;
import org.apache.camel.support.DefaultAsyncProducer;
import org.jspecify.annotations.Nullable;

/** A producer that does its work on the calling thread. */
abstract class BlockingProducer extends DefaultAsyncProducer {
    private final IcebergComponent component;
    private volatile @Nullable ComponentRuntime sink;

    BlockingProducer(IcebergEndpoint endpoint, IcebergComponent component) {
        super(endpoint);
        this.component = component;
    }

    /** @param sink lends the catalog clients */
    abstract void run(Exchange exchange, ComponentRuntime sink);

    @Override
    protected void doStart() throws Exception {
        super.doStart();
        sink = component.sink();
    }

    @Override
    public boolean process(Exchange exchange, AsyncCallback callback) {
        ComponentRuntime started = Objects.requireNonNull(sink, "The producer has not been started");
        try {
            run(exchange, started);
        } catch (RuntimeException | Error failure) {
            String table = ((IcebergEndpoint) getEndpoint()).getTable();
            exchange.setException(InternalErrors.report(started.listener(), "run the operation on " + table, failure));
        }
        callback.done(true);
        return true;
    }

    /** A header that has no value now must not keep that of an earlier step. */
    static void setHeader(Exchange exchange, String name, @Nullable Object value) {
        if (value == null) {
            exchange.getMessage().removeHeader(name);
        } else {
            exchange.getMessage().setHeader(name, value);
        }
    }
}
