package io.cameliceberg.internal.camel.producer;

import java.io.Serializable;
import java.util.AbstractList;
import java.util.AbstractMap.SimpleImmutableEntry;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.support.DefaultExchange;
import org.jspecify.annotations.Nullable;

/**
 * The body of an aggregated exchange: its messages, as a list of exchanges. It is immutable, since an aggregator with
 * optimistic locking may extend one group twice, and it shares its members with the group that it extends.
 *
 * <p>It is serialized as JDK types alone, which the repositories' deserialization filters allow: an entry from
 * {@link #FORMAT} to a list of {@code [exchange id, headers, body]}. No JSON or other message text can yield an entry.
 */
public final class MessageGroup extends AbstractList<Exchange> implements Serializable {
    private static final long serialVersionUID = 1L;
    private static final String FORMAT = "camel-iceberg.group.v1";

    private final transient @Nullable MessageGroup earlier;
    private final transient Exchange last;
    private final transient int size;
    private transient volatile Exchange @Nullable [] members;

    public MessageGroup(@Nullable MessageGroup earlier, Exchange last) {
        this.earlier = earlier;
        this.last = last;
        this.size = earlier == null ? 1 : earlier.size + 1;
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public Exchange get(int index) {
        if (index == size - 1) {
            return last;
        }
        Exchange[] all = members;
        if (all == null) {
            all = new Exchange[size];
            for (MessageGroup group = this; group != null; group = group.earlier) {
                all[group.size - 1] = group.last;
            }
            members = all;
        }
        return all[index];
    }

    @SuppressWarnings("UnusedMethod")
    private Object writeReplace() {
        List<List<@Nullable Object>> stored = new ArrayList<>();
        for (Exchange member : this) {
            Map<String, Object> headers = new HashMap<>(member.getMessage().getHeaders());
            headers.values().removeIf(value -> !isPlain(value));
            List<@Nullable Object> fields = new ArrayList<>(List.of(member.getExchangeId(), headers));
            fields.add(member.getMessage().getBody());
            stored.add(fields);
        }
        return new SimpleImmutableEntry<>(FORMAT, stored);
    }

    private static boolean isPlain(@Nullable Object header) {
        return header instanceof byte[]
                || (header instanceof Serializable
                        && header instanceof Comparable
                        && header.getClass().getName().startsWith("java."));
    }

    /** The group that a repository has stored as this body; any other body as it is. */
    public static @Nullable Object restored(@Nullable Object body, CamelContext context) {
        if (!(body instanceof SimpleImmutableEntry<?, ?> entry) || !FORMAT.equals(entry.getKey())) {
            return body;
        }
        MessageGroup group = null;
        for (Object stored : (List<?>) entry.getValue()) {
            List<?> fields = (List<?>) stored;
            Exchange member = new DefaultExchange(context);
            member.setExchangeId((String) fields.get(0));
            ((Map<?, ?>) fields.get(1)).forEach((name, value) -> member.getIn().setHeader((String) name, value));
            member.getIn().setBody(fields.get(2));
            group = new MessageGroup(group, member);
        }
        return Objects.requireNonNull(group);
    }
}
