package io.cameliceberg.internal.camel.producer;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cameliceberg.internal.camel.options.OptionValues;
import io.cameliceberg.internal.camel.source.file.ConsumedFile;
import io.cameliceberg.internal.commit.IdempotencyKey;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.camel.Exchange;
import org.apache.camel.ExchangePropertyKey;
import org.jspecify.annotations.Nullable;

/**
 * Evaluates {@code idempotencyKey}. If two messages with different rows get the same key, the second is dropped as a
 * duplicate, so this guards against the two ways to do that by mistake. One key for all parts of a split is refused. A
 * constant key in a route is given a hash of the content, so that the commit can tell a repeat from a mistake.
 */
final class IdempotencyKeyExpression {
    /** Matches an expression that reads the part of a split itself, whose key then repeats only for a true duplicate. */
    private static final Pattern READS_THE_PART = Pattern.compile("(?i)body|jsonpath|jq\\(|xpath|SplitIndex");

    private static final int MAX_SPLITS = 1024;

    /** @param split the identity hash of the splitter's unit of work, which must not be kept alive */
    private record SplitKey(int split, String key) {}

    /** The neighbouring parts, from the start of a split, that have had one key. */
    private static final class Run {
        final int firstPart;
        final @Nullable String content;
        int lastPart;

        /** Whether two of them differ, and so are no duplicates. */
        boolean isShared;

        Run(int part, @Nullable String content) {
            this.firstPart = part;
            this.lastPart = part;
            this.content = content;
        }
    }

    private final MessageExpressions.Option option;
    private final String table;
    private final boolean isConstant;
    private final boolean readsThePart;

    @GuardedBy("this")
    private final Map<SplitKey, Run> runs = new LinkedHashMap<>();

    IdempotencyKeyExpression(MessageExpressions.Option option, String text, String table) {
        this.option = option;
        this.table = table;
        this.isConstant = !OptionValues.hasExpression(text);
        this.readsThePart = !isConstant && READS_THE_PART.matcher(text).find();
    }

    String of(Exchange message) {
        String key = option.evaluate(message, String.class);
        if (key == null || OptionValues.orNull(key) == null) {
            throw OptionValues.invalid(
                    "idempotencyKey is null or empty for this message, so its rows could be doubled.");
        }
        ConsumedFile file = ConsumedFile.of(message);
        if (file != null && file.isLeftOver() && ConsumedFile.Parts.of(message) != null) {
            // The key may have landed with the first rows of this file, which has grown since. Its mark skips those.
            return key + " at " + file.version();
        }
        // Outside a route, a program has built the URI, and so has chosen the constant for this very message.
        String content = isConstant && message.getFromRouteId() != null ? content(message) : null;
        return content == null ? key : IdempotencyKey.withContent(key, content);
    }

    /**
     * Refuses a part whose key another part of its split has been written with. The parts of one aggregated group may
     * share a key, since they land together.
     *
     * @param messages those of one write
     */
    void checkSplit(List<Exchange> messages) {
        Set<SplitKey> ofThisWrite = new HashSet<>(2);
        for (int i = 0; !readsThePart && i < messages.size(); i++) {
            Exchange message = messages.get(i);
            if (message.getProperty(ExchangePropertyKey.SPLIT_INDEX) instanceof Integer part) {
                SplitKey key = new SplitKey(
                        System.identityHashCode(message.getProperty(ExchangePropertyKey.STREAM_CACHE_UNIT_OF_WORK)),
                        String.valueOf(option.evaluate(message, String.class)));
                if (continuesSharedKey(key, part, message) && !ofThisWrite.contains(key)) {
                    throw OptionValues.invalid("Cannot write to " + table + ": the parts of a split have the same"
                            + " idempotencyKey, so all but the first would be dropped as duplicates. A route from a file"
                            + " needs no key. Otherwise send the body without splitting it, take the key from the"
                            + " body, or add ${exchangeProperty.CamelSplitIndex} to it.");
                }
                ofThisWrite.add(key);
            }
        }
    }

    private synchronized boolean continuesSharedKey(SplitKey key, int part, Exchange message) {
        Run run = runs.get(key);
        if (run == null) {
            // Under parallel processing, the second part may come first.
            if (part <= 1) {
                runs.put(key, new Run(part, bodyContent(message)));
            }
            if (runs.size() > MAX_SPLITS) {
                runs.remove(runs.keySet().iterator().next());
            }
            return false;
        }
        if (!run.isShared && Math.abs(part - run.lastPart) == 1) {
            run.isShared = run.content == null || !run.content.equals(bodyContent(message));
            run.lastPart = part;
        }
        return run.isShared && part != run.firstPart;
    }

    private static @Nullable String content(Exchange message) {
        ConsumedFile file = ConsumedFile.of(message);
        return file == null
                ? bodyContent(message)
                : Long.toHexString(file.version().checksum());
    }

    /** A hash that is the same in every process; null for a body that has none, such as a stream. */
    private static @Nullable String bodyContent(Exchange message) {
        Object body = message.getMessage().getBody();
        if (body instanceof byte[] bytes) {
            return Integer.toHexString(Arrays.hashCode(bytes));
        }
        return body instanceof String || body instanceof Map || body instanceof Collection
                ? Integer.toHexString(body.hashCode())
                : null;
    }
}
