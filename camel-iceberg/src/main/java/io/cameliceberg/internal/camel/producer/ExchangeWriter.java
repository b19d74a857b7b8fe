package io.cameliceberg.internal.camel.producer;

import io.cameliceberg.internal.batch.Size;
import io.cameliceberg.internal.camel.options.OptionValues;
import io.cameliceberg.internal.camel.source.kafka.KafkaExchanges;
import io.cameliceberg.internal.camel.source.kafka.LazyMessages;
import io.cameliceberg.internal.ingest.DeadLetterTable;
import io.cameliceberg.internal.ingest.DeadLetters;
import io.cameliceberg.internal.ingest.Destination;
import io.cameliceberg.internal.ingest.Message;
import io.cameliceberg.internal.ingest.WriteRequest;
import io.cameliceberg.internal.ingest.WriteResult;
import io.cameliceberg.internal.offsets.SourceRecord;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.util.URISupport;
import org.jspecify.annotations.Nullable;

/** Passes the messages of an exchange to the sink, with what the endpoint's expressions give for each. */
record ExchangeWriter(
        Destination destination,
        MessageExpressions expressions,
        @Nullable DeadLetterEndpoint letterEndpoint,
        @Nullable DeadLetterTable letterTable) {

    CompletableFuture<WriteResult> write(Handover handover, WriteRequest.Purpose purpose) {
        List<Exchange> members = handover.messages();
        int size = members.size();
        CamelBodies bodies = new CamelBodies(members.get(0));
        Iterator<Message> messages = new Iterator<>() {
            private int next;

            @Override
            public boolean hasNext() {
                return next < size;
            }

            @Override
            public Message next() {
                int index = next++;
                LazyMessages.Unmade<?> unmade =
                        expressions.needNoExchange() ? LazyMessages.unmade(members, index) : null;
                if (unmade != null && ExchangeMessages.isPlainBody(unmade.value())) {
                    return expressions.ofValue(unmade.value(), unmade.record(), () -> members.get(index));
                }
                Exchange member = members.get(index);
                bodies.startMessage(member);
                return expressions.evaluate(member, record(member, handover));
            }
        };
        // The letters of rows that are only looked at are sent when the rows are written.
        DeadLetters letters = purpose == WriteRequest.Purpose.PREPARE_TABLES ? letter -> {} : letters(handover);
        return destination.write(new WriteRequest(
                messages,
                bodies,
                letters,
                handover.outcomes(),
                handover.deadline(),
                handover.delivery(),
                purpose,
                expressions.hasKey(),
                handover.isLetter()));
    }

    private static @Nullable SourceRecord record(Exchange message, Handover handover) {
        List<SourceRecord> own = KafkaExchanges.records(message);
        if (own.size() == 1) {
            return own.get(0);
        }
        if (handover.delivery().style().exactlyOnce()
                && !handover.delivery().records().isEmpty()) {
            throw handover.delivery()
                    .records()
                    .get(0)
                    .tracker()
                    .consumer()
                    .stop(
                            OptionValues.invalid(
                                    "delivery=exactlyOnce must know which record each row came from, but a step has merged the bodies of"
                                            + " several, or taken one out of its list. Leave the list of a group or a batch as it is, and change the body of each member."));
        }
        return null;
    }

    /** Only for messages that are {@link Handover#kept}. */
    Size measure(Handover handover) {
        return handover.messages().stream()
                .map(message -> destination.measure(message.getMessage().getBody()))
                .reduce(new Size(0, 0), Size::plus);
    }

    private @Nullable DeadLetters letters(Handover handover) {
        if (letterTable != null) {
            return letterTable.forExchange(origin -> source((Exchange) origin), handover.deadline());
        }
        return handover.takesLetters() ? letterEndpoint : null;
    }

    /** The endpoint that a message came from, without its options, and its record or file if it has one. */
    private static String source(Exchange message) {
        List<SourceRecord> records = KafkaExchanges.records(message);
        Endpoint from = message.getFromEndpoint();
        String part = records.size() == 1
                ? records.get(0).toString()
                : message.getMessage().getHeader(Exchange.FILE_NAME, String.class);
        String uri = from == null ? message.getExchangeId() : URISupport.sanitizeUri(from.getEndpointBaseUri());
        return part == null ? uri : uri + " " + part;
    }
}
