package io.cameliceberg.internal.camel.source.file;

import io.cameliceberg.internal.camel.source.RoutePaths;
import java.util.Arrays;
import org.apache.camel.Exchange;
import org.apache.camel.ExchangePropertyKey;
import org.apache.camel.processor.Splitter;
import org.apache.camel.spi.CamelInternalProcessorAdvice;
import org.apache.camel.spi.InternalProcessor;
import org.jspecify.annotations.Nullable;

/**
 * Which part of a file a message is: its index in each split that it has passed, the outermost first. Camel keeps only
 * the innermost index, so an advice on each splitter notes the others in an exchange property.
 */
public final class SplitPath {
    static final SplitPath WHOLE = new SplitPath(new int[0]);

    private static final String PROPERTY = "CamelIcebergSplitPath";

    /** A mark of nested parts has at most 2 to the power of this many bits. */
    private static final int BITS_OF_MARK = 18;

    /**
     * A part's place in the marks of its file.
     *
     * @param series which mark has it
     */
    record Slot(String series, int bit) {}

    /**
     * The value of the property.
     *
     * @param path null if the message has no stable name
     * @param splitExchangeId the exchange with that path, while it is being split; its parts add their own index
     */
    private record Position(
            ConsumedFile file,
            @Nullable SplitPath path,
            @Nullable String splitExchangeId) {}

    private final int[] indexes;

    private SplitPath(int[] indexes) {
        this.indexes = indexes;
    }

    /**
     * Puts the advice on each splitter, before the route takes messages. Every route needs it, since a recipient list
     * can send a file's part to any route.
     */
    public static void track(RoutePaths paths) {
        for (RoutePaths.Step step : paths.steps()) {
            InternalProcessor channel = step.channel();
            if (channel != null && isUntracked(step)) {
                channel.addAdvice(new Advice());
            }
        }
    }

    static boolean hasUntrackedSplit(RoutePaths paths) {
        return paths.steps().stream().anyMatch(SplitPath::isUntracked);
    }

    private static boolean isUntracked(RoutePaths.Step step) {
        InternalProcessor channel = step.channel();
        return step.processor() instanceof Splitter && (channel == null || channel.getAdvice(Advice.class) == null);
    }

    /** The message's path; null if it might get another one after a restart. */
    static @Nullable SplitPath of(Exchange message, ConsumedFile file) {
        Object index = message.getProperty(ExchangePropertyKey.SPLIT_INDEX);
        if (!(message.getProperty(PROPERTY) instanceof Position position)
                || !position.file().equals(file)) {
            return index == null || file.isTakenBy(message) ? WHOLE : null;
        }
        SplitPath path = position.path();
        String parent = position.splitExchangeId();
        if (path == null || parent == null || parent.equals(message.getExchangeId())) {
            return path;
        }
        return index instanceof Integer part ? path.then(part) : null;
    }

    /** Gives the message that path, whatever its {@code CamelSplitIndex} says. */
    static void set(Exchange message, ConsumedFile file, @Nullable SplitPath path) {
        message.setProperty(PROPERTY, new Position(file, path, null));
    }

    private SplitPath then(int index) {
        int[] longer = Arrays.copyOf(indexes, indexes.length + 1);
        longer[indexes.length] = index;
        return new SplitPath(longer);
    }

    boolean isWhole() {
        return indexes.length == 0;
    }

    /**
     * Packs the indexes into one number. How many parts an inner split has is not known ahead, so inner indexes of the
     * same binary length share a series: 0, then 1, then 2 and 3, then 4 to 7. Path [5, 6] is bit 5 * 4 + (6 - 4) of
     * series "3". So a file takes a few dense marks, and not one for each outer part.
     *
     * @return null if the number would not fit a long
     */
    @Nullable
    Slot slot() {
        if (indexes.length <= 1) {
            return isWhole() ? new Slot("whole", 0) : new Slot("split", indexes[0]);
        }
        StringBuilder series = new StringBuilder("split");
        long number = indexes[0];
        for (int level = 1; level < indexes.length; level++) {
            int index = indexes[level];
            int length = Integer.SIZE - Integer.numberOfLeadingZeros(index);
            int lowBits = Math.max(0, length - 1);
            if (Long.numberOfLeadingZeros(number) <= lowBits) {
                return null;
            }
            number = (number << lowBits) | (index - Integer.highestOneBit(index));
            series.append('/').append(length);
        }
        return new Slot(series + "+" + (number >> BITS_OF_MARK), (int) (number & ((1 << BITS_OF_MARK) - 1)));
    }

    private static final class Advice implements CamelInternalProcessorAdvice<Position> {
        @Override
        public @Nullable Position before(Exchange exchange) {
            ConsumedFile file = ConsumedFile.of(exchange);
            if (file == null) {
                return null;
            }
            Position position = new Position(file, of(exchange, file), exchange.getExchangeId());
            exchange.setProperty(PROPERTY, position);
            return position;
        }

        /** An aggregation strategy copies the properties of a part to the exchange: its index, and a file it polled. */
        @Override
        public void after(Exchange exchange, @Nullable Position before) {
            ConsumedFile file = ConsumedFile.of(exchange);
            if (file != null) {
                set(exchange, file, before != null && before.file().equals(file) ? before.path() : null);
            }
        }
    }
}
