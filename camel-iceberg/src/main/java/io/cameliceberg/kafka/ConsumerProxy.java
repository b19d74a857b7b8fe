package io.cameliceberg.kafka;

import io.cameliceberg.internal.offsets.PendingCompletions;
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
 * The consumer as camel-kafka sees it: what would move offsets past rows that have not landed is left undone. It is a
 * proxy because the interface gains methods with each version of Kafka.
 */
final class ConsumerProxy implements InvocationHandler {
    private final TrackingConsumer tracking;
    private final PollRecovery recovery;
    private final PendingCompletions completions;
    /**
     * Until the next poll. Camel answers a poll that has thrown by skipping a record of every partition, and on resuming
     * it goes back to the committed offsets, which would repeat the rows that are on their way.
     */
    private boolean ignoresSeeks;

    private ConsumerProxy(TrackingConsumer tracking) {
        this.tracking = tracking;
        this.recovery = new PollRecovery(tracking);
        this.completions = tracking.feed().deferCompletions();
    }

    @SuppressWarnings("unchecked")
    static Consumer<Object, Object> around(TrackingConsumer tracking) {
        return (Consumer<Object, Object>) Proxy.newProxyInstance(
                Consumer.class.getClassLoader(), new Class<?>[] {Consumer.class}, new ConsumerProxy(tracking));
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] given) throws Throwable {
        Object[] arguments = given == null ? new Object[0] : given;
        switch (method.getName()) {
            case "poll" -> {
                return recovery.poll(() -> poll((Duration) arguments[0]));
            }
            case "commitSync", "commitAsync" -> {}
            case "committed" -> {
                ignoresSeeks = true;
                return pass(method, arguments);
            }
            case "subscribe" -> recovery.subscribe(() -> subscribe(arguments));
            case "assign" -> recovery.subscribe(() -> assign(partitions(arguments[0])));
            case "pause" -> tracking.pause(partitions(arguments[0]));
            case "resume" -> tracking.resume(partitions(arguments[0]));
            case "seek", "seekToBeginning", "seekToEnd" -> {
                if (!ignoresSeeks) {
                    tracking.beforeSeek(partitions(arguments[0]));
                    pass(method, arguments);
                }
            }
            case "close" -> {
                try {
                    tracking.beforeClose();
                    completions.close();
                } finally {
                    pass(method, arguments);
                }
            }
            default -> {
                return pass(method, arguments);
            }
        }
        return null;
    }

    private ConsumerRecords<Object, Object> poll(Duration timeout) {
        ignoresSeeks = false;
        try {
            return tracking.poll(timeout);
        } catch (RuntimeException failure) {
            ignoresSeeks = true;
            throw failure;
        } finally {
            completions.runDue();
        }
    }

    private void assign(Collection<TopicPartition> partitions) {
        tracking.kafka.assign(partitions);
        tracking.listener(null).onPartitionsAssigned(partitions);
    }

    @SuppressWarnings("unchecked")
    private void subscribe(Object[] arguments) {
        ConsumerRebalanceListener listener =
                tracking.listener(arguments.length > 1 ? (ConsumerRebalanceListener) arguments[1] : null);
        if (arguments[0] instanceof Pattern topics) {
            tracking.kafka.subscribe(topics, listener);
        } else {
            tracking.kafka.subscribe((Collection<String>) arguments[0], listener);
        }
    }

    @SuppressWarnings("unchecked")
    private static Collection<TopicPartition> partitions(Object argument) {
        return argument instanceof TopicPartition one ? List.of(one) : (Collection<TopicPartition>) argument;
    }

    private @Nullable Object pass(Method method, Object[] arguments) throws Throwable {
        try {
            return method.invoke(tracking.kafka, arguments);
        } catch (InvocationTargetException thrown) {
            throw thrown.getCause() == null ? thrown : thrown.getCause();
        }
    }
}
