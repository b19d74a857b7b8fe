package io.cameliceberg.internal.camel.producer;

import io.cameliceberg.internal.camel.source.kafka.LazyMessages;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.apache.camel.support.DefaultExchange;
import org.jspecify.annotations.Nullable;

/** The messages of an exchange: itself or, if its body is a list of exchanges, each of those. */
public final class ExchangeMessages {
    private ExchangeMessages() {}

    public static List<Exchange> of(Exchange exchange) {
        if (isPlain(exchange)) {
            return List.of(exchange);
        }
        Object body = MessageGroup.restored(exchange.getMessage().getBody(), exchange.getContext());
        if (body instanceof LazyMessages<?> lazy && arePlain(lazy)) {
            @SuppressWarnings("unchecked")
            List<Exchange> members = (List<Exchange>) lazy;
            return withSharedHeaders(members, exchange);
        }
        if (body instanceof Exchange member) {
            body = List.of(member);
        }
        if (!(body instanceof Collection<?> group) || group.isEmpty() || !isGroup(group)) {
            return List.of(exchange);
        }
        List<Exchange> members = new ArrayList<>(group.size());
        for (Object member : group) {
            Exchange inner = member instanceof Exchange own ? own : around((Message) member, exchange);
            if (isPlain(inner)) {
                members.add(inner);
            } else {
                members.addAll(of(inner));
            }
        }
        return withSharedHeaders(members, exchange);
    }

    /** Bytes and text are the usual bodies. Testing for them first spares each record several slow {@code instanceof}s. */
    private static boolean isPlain(Exchange exchange) {
        return isPlainBody(exchange.getMessage().getBody());
    }

    static boolean isPlainBody(@Nullable Object body) {
        return body == null || body instanceof byte[] || body instanceof String;
    }

    private static boolean arePlain(LazyMessages<?> members) {
        for (int i = 0, size = members.size(); i < size; i++) {
            if (LazyMessages.unmade(members, i) == null
                    && !(members.get(i) instanceof Exchange made && isPlain(made))) {
                return false;
            }
        }
        return !members.isEmpty();
    }

    private static boolean isGroup(Collection<?> body) {
        return body.stream().allMatch(member -> member instanceof Exchange || member instanceof Message);
    }

    private static Exchange around(Message message, Exchange group) {
        Exchange own = message.getExchange();
        if (own != null && !own.equals(group) && message.equals(own.getMessage())) {
            return own;
        }
        Exchange exchange = new DefaultExchange(group);
        exchange.getIn().copyFrom(message);
        return exchange;
    }

    /**
     * Gives every member the headers that the route set on the group. A header that some member has is not among
     * them: the group got it from that member, and it must not pick the table of another.
     */
    private static List<Exchange> withSharedHeaders(List<Exchange> members, Exchange group) {
        Map<String, Object> shared = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        shared.putAll(group.getMessage().getHeaders());
        for (int i = members.size() - 1; i >= 0 && !shared.isEmpty(); i--) {
            members.get(i).getMessage().getHeaders().keySet().forEach(shared::remove);
        }
        if (shared.isEmpty()) {
            return members;
        }
        return members.stream()
                .map(member -> {
                    Exchange copy = member.copy();
                    copy.getMessage().getHeaders().putAll(shared);
                    return copy;
                })
                .toList();
    }
}
