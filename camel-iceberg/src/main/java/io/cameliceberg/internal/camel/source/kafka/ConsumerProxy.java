package io.cameliceberg.internal.camel.source.kafka;

import io.cameliceberg.internal.event.InternalErrors;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * The consumer as camel-kafka sees it. Polls go through a {@link TrackingConsumer}, and calls that would move offsets past
 * uncommitted rows are ignored. It is a dynamic proxy because each version of Kafka adds methods to the interface.
 *
 * <p>It also keeps the consumer going after an {@link Error} in a poll, such as a deserializer that runs out of memory,
 * where camel-kafka would let its thread end with nothing in the log. Kafka's client may by then have passed records that
 * it never returned, and a seek does not empty its buffers. So it unsubscribes, backs off, and subscribes again.
 */
final class ConsumerProxy implements InvocationHandler {
    private static final Duration FIRST_BACKOFF = Duration.ofSeconds(1);

    /** Shorter than the time for which an error keeps readiness down. */
    private static final Duration MAX_BACKOFF = Duration.ofSeconds(16);

    private static final Duration IDLE_POLL = Duration.ofMillis(100);

    private enum State {
        READING,
        MUST_UNSUBSCRIBE,
        BACKING_OFF
    }

    private final Consumer<Object, Object> kafka;
    private final TrackingConsumer tracking;
    private final GroupSampler sampler;
    private final TrackingConsumer.Settings settings;

    /**
     * Lasts until the next poll. After a poll has thrown, camel-kafka skips a record of every partition. On resuming, it
     * seeks to the committed offsets, which would repeat the rows that are on their way.
     */
    private boolean ignoresSeeks;

    private Runnable subscription = () -> {};
    private State state = State.READING;
    private Duration backoff = Duration.ZERO;
    private long failedAt;

    private ConsumerProxy(
            Consumer<Object, Object> kafka,
            TrackingConsumer tracking,
            GroupSampler sampler,
            TrackingConsumer.Settings settings) {
        this.kafka = kafka;
        this.sampler = sampler;
        this.tracking = tracking;
        this.settings = settings;
    }

    static Consumer<?, ?> around(
            Consumer<Object, Object> kafka,
            TrackingConsumer tracking,
            GroupSampler sampler,
            TrackingConsumer.Settings settings) {
        return (Consumer<?, ?>) Proxy.newProxyInstance(
                Consumer.class.getClassLoader(),
                new Class<?>[] {Consumer.class},
                new ConsumerProxy(kafka, tracking, sampler, settings));
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] given) throws Throwable {
        Object[] arguments = given == null ? new Object[0] : given;
        switch (method.getName()) {
            case "poll" -> {
                return pollOrRecover((Duration) arguments[0]);
            }
            case "commitSync", "commitAsync" -> {}
            case "committed" -> {
                ignoresSeeks = true;
                return delegate(method, arguments);
            }
            case "subscribe", "assign" -> {
                subscription = method.getName().equals("assign") ? () -> assign(arguments) : () -> subscribe(arguments);
                subscription.run();
            }
            case "pause" -> tracking.pause(partitions(arguments[0]));
            case "resume" -> tracking.resume(partitions(arguments[0]));
            case "seek", "seekToBeginning", "seekToEnd" -> {
                if (!ignoresSeeks) {
                    tracking.beforeSeek(partitions(arguments[0]));
                    delegate(method, arguments);
                }
            }
            case "close" -> {
                try {
                    tracking.beforeClose();
                } finally {
                    sampler.progress.stop();
                    PolledRecords.OF_THREAD.remove();
                    delegate(method, arguments);
                }
            }
            default -> {
                return delegate(method, arguments);
            }
        }
        return null;
    }

    private ConsumerRecords<Object, Object> pollOrRecover(Duration timeout) {
        try {
            if (state == State.READING) {
                return poll(timeout);
            }
            recover();
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
        } catch (Error failure) {
            long now = settings.clock().nanoTime();
            boolean repeats = !backoff.isZero() && now - failedAt < 4 * MAX_BACKOFF.toNanos();
            backoff = !repeats ? FIRST_BACKOFF : backoff.equals(MAX_BACKOFF) ? backoff : backoff.multipliedBy(2);
            failedAt = now;
            state = State.MUST_UNSUBSCRIBE;
            InternalErrors.report(settings.listener().get(), "poll Kafka for the group " + settings.group(), failure);
        }
        return ConsumerRecords.empty();
    }

    private ConsumerRecords<Object, Object> poll(Duration timeout) {
        ignoresSeeks = false;
        PolledRecords.OF_THREAD.set(tracking.polled());
        try {
            sampler.update();
            return tracking.poll(timeout);
        } catch (RuntimeException failure) {
            ignoresSeeks = true;
            throw failure;
        } finally {
            tracking.polled().source.completions().runDue();
        }
    }

    private void recover() throws InterruptedException {
        settings.clock().sleep(IDLE_POLL);
        if (state == State.MUST_UNSUBSCRIBE) {
            tracking.revokeAll();
            kafka.unsubscribe();
            state = State.BACKING_OFF;
        } else if (settings.clock().nanoTime() - failedAt >= backoff.toNanos()) {
            subscription.run();
            state = State.READING;
        }
    }

    private void assign(Object[] arguments) {
        kafka.assign(partitions(arguments[0]));
        sampler.subscribe(partitions(arguments[0]).stream()
                .map(TopicPartition::topic)
                .distinct()
                .toList());
        tracking.listener(null).onPartitionsAssigned(partitions(arguments[0]));
    }

    @SuppressWarnings("unchecked")
    private void subscribe(Object[] arguments) {
        ConsumerRebalanceListener listener =
                tracking.listener(arguments.length > 1 ? (ConsumerRebalanceListener) arguments[1] : null);
        if (arguments[0] instanceof Pattern topics) {
            kafka.subscribe(topics, listener);
            sampler.subscribe(topics);
        } else {
            kafka.subscribe((Collection<String>) arguments[0], listener);
            sampler.subscribe((Collection<String>) arguments[0]);
        }
    }

    @SuppressWarnings("unchecked")
    private static Collection<TopicPartition> partitions(Object argument) {
        return argument instanceof TopicPartition one ? List.of(one) : (Collection<TopicPartition>) argument;
    }

    private @Nullable Object delegate(Method method, Object[] arguments) throws Throwable {
        try {
            return method.invoke(kafka, arguments);
        } catch (InvocationTargetException thrown) {
            throw thrown.getCause() == null ? thrown : thrown.getCause();
        }
    }
}
