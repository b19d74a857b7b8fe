package io.cameliceberg.internal.camel.source;

import io.cameliceberg.internal.offsets.SourceRecord;
import java.util.List;
import org.apache.camel.Exchange;
import org.jspecify.annotations.Nullable;

/** The {@link SourceRecord}s whose rows an exchange carries. It has none unless it is from Kafka, Debezium or a tail. */
public final class ExchangeRecords {
    private ExchangeRecords() {}

    @SuppressWarnings("unchecked")
    public static List<SourceRecord> of(Exchange exchange) {
        return exchange.getProperty(SourceRecord.PROPERTY) instanceof List<?> records
                ? (List<SourceRecord>) records
                : List.of();
    }

    /** Adds a hold to each of the exchange's records, and returns them. */
    public static List<SourceRecord> hold(Exchange exchange) {
        List<SourceRecord> records = of(exchange);
        SourceRecord.hold(records);
        return records;
    }

    /** Why the records of an exchange that has ended must be read again; null if they need not. */
    public static @Nullable Exception failure(Exchange exchange) {
        return exchange.getException() == null && exchange.isRollbackOnly()
                ? new IllegalStateException("The exchange was rolled back")
                : exchange.getException();
    }
}
