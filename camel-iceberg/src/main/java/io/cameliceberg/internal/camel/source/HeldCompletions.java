package io.cameliceberg.internal.camel.source;

import io.cameliceberg.internal.batch.Acknowledgement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.camel.Exchange;
import org.apache.camel.ExchangePropertyKey;
import org.apache.camel.spi.Synchronization;
import org.apache.camel.spi.UnitOfWork;
import org.apache.camel.support.DefaultExchange;
import org.apache.camel.support.UnitOfWorkHelper;
import org.jspecify.annotations.Nullable;

/**
 * Stands in for what a source does when its exchange ends, such as moving a file. It does that once, when the exchange
 * has ended and every hold is released, and as a failure if any of them failed.
 */
public final class HeldCompletions implements Synchronization, Acknowledgement {
    /** The children of a splitter each hold their parent, so they must find the same stand-in. */
    private static final Map<UnitOfWork, HeldCompletions> RUNNING = new ConcurrentHashMap<>();

    private final UnitOfWork unitOfWork;
    private final List<Synchronization> completions;
    private int holds;
    private @Nullable Exchange ended;
    private @Nullable Exception failure;

    private HeldCompletions(UnitOfWork unitOfWork, List<Synchronization> completions) {
        this.unitOfWork = unitOfWork;
        this.completions = completions;
    }

    /** Holds the completions of an exchange and, under a splitter or a multicast, of the one that it came from. */
    public static List<HeldCompletions> hold(Exchange exchange) {
        List<HeldCompletions> held = new ArrayList<>(0);
        UnitOfWork own = exchange.getUnitOfWork();
        UnitOfWork root = exchange.getProperty(ExchangePropertyKey.STREAM_CACHE_UNIT_OF_WORK, UnitOfWork.class);
        hold(own, exchange, held);
        // One that is in no route has ended, as when a queue lies between the splitter and here.
        if (root != null && !root.equals(own) && root.getRoute() != null) {
            hold(root, exchange, held);
        }
        return held;
    }

    private static void hold(@Nullable UnitOfWork unitOfWork, Exchange exchange, List<HeldCompletions> held) {
        HeldCompletions standIn =
                unitOfWork == null ? null : RUNNING.computeIfAbsent(unitOfWork, any -> takeOver(any, exchange));
        if (standIn != null) {
            standIn.retain();
            held.add(standIn);
        }
    }

    private static @Nullable HeldCompletions takeOver(UnitOfWork unitOfWork, Exchange exchange) {
        Exchange carrier = new DefaultExchange(exchange.getContext());
        unitOfWork.handoverSynchronization(carrier, completion -> completion.getRouteSynchronization() == null);
        List<Synchronization> completions = carrier.getExchangeExtension().handoverCompletions();
        if (completions == null) {
            return null;
        }
        HeldCompletions standIn = new HeldCompletions(unitOfWork, completions);
        unitOfWork.addSynchronization(standIn);
        return standIn;
    }

    @Override
    public synchronized void retain() {
        holds++;
    }

    @Override
    public void release(@Nullable Exception cause) {
        synchronized (this) {
            holds--;
            failure = failure == null ? cause : failure;
        }
        runIfDue();
    }

    @Override
    public void onComplete(Exchange exchange) {
        RUNNING.remove(unitOfWork);
        synchronized (this) {
            // The source may reuse its exchange, and its caller may be looking at it.
            ended = exchange.copy();
            ended.getExchangeExtension().setUnitOfWork(null);
        }
        runIfDue();
    }

    @Override
    public void onFailure(Exchange exchange) {
        onComplete(exchange);
    }

    private void runIfDue() {
        Exchange exchange;
        synchronized (this) {
            if (holds > 0 || ended == null) {
                return;
            }
            exchange = ended;
            ended = null;
            if (failure != null && !exchange.isFailed()) {
                exchange.setException(failure);
            }
        }
        UnitOfWorkHelper.doneSynchronizations(exchange, completions);
    }
}
