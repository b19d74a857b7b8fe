package io.cameliceberg.kafka;

import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.camel.source.kafka.LazyMessages;
import io.cameliceberg.internal.offsets.SourceConsumer;
import io.cameliceberg.internal.offsets.SourceRecord;
import java.util.ArrayList;
import java.util.List;
import org.apache.camel.Exchange;
import org.apache.camel.Route;
import org.apache.camel.component.kafka.KafkaEndpoint;
import org.apache.camel.spi.CamelInternalProcessorAdvice;
import org.apache.camel.spi.PropertyConfigurerGetter;
import org.apache.camel.util.ObjectHelper;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/** Stands at the start of a route: ties each exchange to its records, and tells them how it ended. */
final class RecordAdvice implements CamelInternalProcessorAdvice<RecordAdvice.Started> {
    record Started(PolledRecords polled, List<SourceRecord> records) {}

    private record Member(
            KafkaEndpoint endpoint,
            RecordMessage.Names headers,
            ConsumerRecord<Object, Object> kafka,
            SourceRecord record)
            implements LazyMessages.Unmade<Exchange> {
        @Override
        public @Nullable Object value() {
            return kafka.value();
        }

        @Override
        public Exchange make() {
            Exchange exchange = RecordMessage.exchange(endpoint, kafka, headers);
            exchange.setProperty(SourceRecord.PROPERTY, List.of(record));
            return exchange;
        }
    }

    private final SourceConsumer.Names names;
    private final KafkaEndpoint endpoint;
    private final boolean batching;

    RecordAdvice(Route route, KafkaEndpoint endpoint) {
        this.names = new SourceConsumer.Names(endpoint.getConfiguration().getGroupId(), route.getRouteId());
        this.endpoint = endpoint;
        this.batching = isBatching(endpoint);
    }

    /** By name, since early releases of Camel 4 have no such option. */
    static boolean isBatching(KafkaEndpoint endpoint) {
        return endpoint.getComponent().getEndpointPropertyConfigurer() instanceof PropertyConfigurerGetter options
                && Boolean.TRUE.equals(options.getOptionValue(endpoint, "batching", false));
    }

    @Override
    public @Nullable Started before(Exchange exchange) {
        PolledRecords polled = PolledRecords.ofThisThread();
        if (polled == null) {
            return null;
        }
        polled.feed().setNames(names);
        List<SourceRecord> records = new ArrayList<>(1);
        if (polled.makesLists) {
            unfold(exchange, polled, records);
        } else if (batching && exchange.getIn().getBody() instanceof List<?> batch) {
            List<Exchange> members = new ArrayList<>(batch.size());
            for (Object member : batch) {
                if (tie((Exchange) member, polled, records)) {
                    members.add((Exchange) member);
                }
            }
            exchange.getIn().setBody(members);
            exchange.setProperty(SourceRecord.PROPERTY, records);
        } else {
            tie(exchange, polled, records);
        }
        // The rest of a poll still comes after its partition has failed. It will be read again.
        exchange.setRouteStop(records.isEmpty());
        return new Started(polled, records);
    }

    /** Turns the exchange of one record into a list, such as {@code batching=true} gives, of all that it stands for. */
    private void unfold(Exchange exchange, PolledRecords polled, List<SourceRecord> records) {
        RecordMessage.Names headers = RecordMessage.Names.in(exchange);
        List<Member> members = new ArrayList<>();
        polled.takeList(exchange.getIn().getHeader(headers.headers()), (kafka, record) -> {
            members.add(new Member(endpoint, headers, kafka, record));
            records.add(record);
        });
        // The list keeps only the headers that all its members have alike.
        for (String name : List.copyOf(exchange.getIn().getHeaders().keySet())) {
            if (!name.equals(headers.topic()) && !name.equals(headers.partition())) {
                exchange.getIn().removeHeader(name);
            }
        }
        exchange.getIn().setBody(new LazyMessages<>(members));
        exchange.setProperty(SourceRecord.PROPERTY, records);
    }

    /** False if the record has been given up. */
    private static boolean tie(Exchange exchange, PolledRecords polled, List<SourceRecord> records) {
        RecordMessage.Names headers = RecordMessage.Names.in(exchange);
        SourceRecord record = polled.take(exchange.getIn().getHeader(headers.headers()));
        if (record == null) {
            return false;
        }
        if (exchange.getIn().getHeader(headers.key()) instanceof byte[] key) {
            exchange.setProperty(KafkaSource.BINARY_KEY, key);
        }
        if (exchange.getIn().getBody() instanceof byte[] value) {
            exchange.setProperty(KafkaSource.BINARY_VALUE, value);
        }
        exchange.setProperty(SourceRecord.PROPERTY, List.of(record));
        return records.add(record);
    }

    @Override
    public void after(Exchange exchange, @Nullable Started started) {
        if (started == null) {
            return;
        }
        Exception failure = exchange.getException();
        if (failure == null && exchange.isRollbackOnly()) {
            failure = new IllegalStateException("The exchange was rolled back");
        }
        if (failure == null) {
            SourceRecord.keepThoseRefusedWithABadOne(started.records());
        }
        SourceRecord.release(started.records(), failure);
        IcebergException coded = failure == null ? null : ObjectHelper.getException(IcebergException.class, failure);
        if (coded != null && coded.retryable()) {
            // Each further partition could wait as long for the same outage, and cost the consumer its place.
            started.polled().giveUpRest(coded);
        }
    }
}
