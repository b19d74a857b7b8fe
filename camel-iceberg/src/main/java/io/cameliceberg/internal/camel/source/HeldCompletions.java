package io.cameliceberg.internal.camel.source;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cameliceberg.internal.batch.AckMode.Acknowledgement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.apache.camel.Exchange;
import org.apache.camel.ExchangePropertyKey;
import org.apache.camel.spi.Synchronization;
import org.apache.camel.spi.UnitOfWork;
import org.apache.camel.support.DefaultExchange;
import org.apache.camel.support.UnitOfWorkHelper;
import org.jspecify.annotations.Nullable;

/**
 * Delays what a source does when its exchange ends, such as moving a file, until the rows have landed. It takes the
 * exchange's completions, and runs them once: when the exchange has ended and every hold is released. If the exchange
 * or any holder failed, they run as a failure.
 */
public final class HeldCompletions implements Synchronization, Acknowledgement {
    /**
     * Of the exchanges that have not ended. The parts of a split each hold their parent, and must find the same
     * instance.
     */
    private static final Map<UnitOfWork, HeldCompletions> RUNNING = new ConcurrentHashMap<>();

    private final UnitOfWork unitOfWork;
    private final List<Synchronization> completions;

    @GuardedBy("this")
    private int holds;

    @GuardedBy("this")
    private @Nullable Exchange ended;

    @GuardedBy("this")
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
        // A unit of work that is in no route has ended, as when a queue lies between the splitter and here.
        if (root != null && !root.equals(own) && root.getRoute() != null) {
            hold(root, exchange, held);
        }
        return held;
    }

    private static void hold(@Nullable UnitOfWork unitOfWork, Exchange exchange, List<HeldCompletions> held) {
        HeldCompletions wrapper =
                unitOfWork == null ? null : RUNNING.computeIfAbsent(unitOfWork, any -> takeOver(any, exchange));
        if (wrapper != null) {
            wrapper.retain();
            held.add(wrapper);
        }
    }

    private static @Nullable HeldCompletions takeOver(UnitOfWork unitOfWork, Exchange exchange) {
        List<Synchronization> completions =
                takeFrom(unitOfWork, exchange, completion -> completion.getRouteSynchronization() == null);
        if (completions.isEmpty()) {
            return null;
        }
        HeldCompletions wrapper = new HeldCompletions(unitOfWork, completions);
        unitOfWork.addSynchronization(wrapper);
        return wrapper;
    }

    /** Removes completions from a unit of work. Camel hands them over only to another exchange, so one is made for that. */
    public static List<Synchronization> takeFrom(
            UnitOfWork unitOfWork, Exchange exchange, Predicate<Synchronization> which) {
        Exchange carrier = new DefaultExchange(exchange.getContext());
        unitOfWork.handoverSynchronization(carrier, which);
        return Objects.requireNonNullElse(carrier.getExchangeExtension().handoverCompletions(), List.of());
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
