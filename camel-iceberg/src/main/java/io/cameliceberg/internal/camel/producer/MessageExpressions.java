package io.cameliceberg.internal.camel.producer;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.camel.options.OptionValues;
import io.cameliceberg.internal.camel.options.ProducerSettings;
import io.cameliceberg.internal.camel.source.debezium.DebeziumExchanges;
import io.cameliceberg.internal.camel.source.file.ConsumedFile;
import io.cameliceberg.internal.camel.source.file.FileParts;
import io.cameliceberg.internal.camel.source.kafka.KafkaExchanges;
import io.cameliceberg.internal.commit.FilePart;
import io.cameliceberg.internal.format.FromTable;
import io.cameliceberg.internal.format.SourceTable;
import io.cameliceberg.internal.ingest.Message;
import io.cameliceberg.internal.ingest.TablePattern;
import io.cameliceberg.internal.offsets.SourceRecord;
import io.cameliceberg.internal.syntax.ColumnPath;
import io.cameliceberg.internal.syntax.Partitioning;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.Expression;
import org.apache.camel.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The options that are evaluated for each message. Only the route's own text is ever compiled. */
public final class MessageExpressions {
    private static final Logger LOG = LoggerFactory.getLogger("io.cameliceberg");

    public record Option(String name, Expression expression) {
        public <T> @Nullable T evaluate(Exchange exchange, Class<T> type) {
            try {
                return expression.evaluate(exchange, type);
            } catch (RuntimeException failure) {
                throw new IcebergException(
                        ErrorCode.INVALID_OPTION, "Cannot evaluate " + name + ": " + failure.getMessage(), failure);
            }
        }
    }

    private final CamelContext context;
    private final List<Option> path = new ArrayList<>();
    private final Map<String, Option> columns = new LinkedHashMap<>();
    private final Function<Exchange, Partitioning> partitioning;
    private final Function<Exchange, List<List<String>>> rowKeys;
    private final boolean debezium;
    private final @Nullable MessageKeys key;
    private final @Nullable Predicate batchCheck;
    private final AtomicBoolean checkHasFailed = new AtomicBoolean();
    private final boolean kafkaMetadata;

    public MessageExpressions(CamelContext context, TablePattern names, ProducerSettings.Expressions options) {
        this.context = context;
        names.expressions().forEach(text -> path.add(compile("the table's name", text)));
        options.columns().forEach((name, text) -> columns.put(unquoted(name), compile("column." + name, text)));
        String keyText = options.idempotencyKey();
        this.key =
                keyText == null ? null : new MessageKeys(compile("idempotencyKey", keyText), keyText, names.toString());
        this.batchCheck = predicate(options.batchCheck());
        this.kafkaMetadata = options.kafkaMetadata();
        this.debezium = options.debezium();
        this.partitioning = parsed("partitionSpec", options.partitionSpec(), Partitioning::parse);
        this.rowKeys = parsed("keys", options.keys(), text -> ColumnPath.parseAll("keys", text));
    }

    /** An option that is parsed now, unless it has an expression. */
    private <T> Function<Exchange, T> parsed(String name, @Nullable String given, Function<String, T> parser) {
        String text = Objects.requireNonNullElse(given, "");
        if (OptionValues.hasExpression(text)) {
            Option option = compile(name, text);
            return exchange -> parser.apply(Objects.requireNonNullElse(option.evaluate(exchange, String.class), ""));
        }
        T fixed = parser.apply(text);
        return exchange -> fixed;
    }

    private static String unquoted(String name) {
        return name.startsWith("`") ? String.join(".", ColumnPath.parse("column." + name, name)) : name;
    }

    public Option compile(String name, String text) {
        try {
            Expression expression = context.resolveLanguage("simple").createExpression(text);
            expression.init(context);
            return new Option(name, expression);
        } catch (RuntimeException malformed) {
            throw new IcebergException(
                    ErrorCode.INVALID_OPTION,
                    name + " is not a Simple expression: " + malformed.getMessage(),
                    malformed);
        }
    }

    private @Nullable Predicate predicate(@Nullable String text) {
        if (text == null) {
            return null;
        }
        try {
            Predicate predicate = context.resolveLanguage("simple").createPredicate(text);
            predicate.init(context);
            return predicate;
        } catch (RuntimeException malformed) {
            throw new IcebergException(
                    ErrorCode.INVALID_OPTION,
                    "batchCheck is not a Simple predicate: " + malformed.getMessage(),
                    malformed);
        }
    }

    /** A message on which the check fails, such as one that is not JSON, ends no batch. Its rows are judged as usual. */
    boolean endsBatch(List<Exchange> messages) {
        boolean ends = false;
        for (int i = 0; batchCheck != null && !ends && i < messages.size(); i++) {
            try {
                ends = batchCheck.matches(messages.get(i));
            } catch (RuntimeException failure) {
                if (!checkHasFailed.getAndSet(true)) {
                    LOG.warn(
                            "batchCheck failed on a message, which so ends no batch. This is logged once: {}",
                            failure.toString());
                }
            }
        }
        return ends;
    }

    /** @param messages those of one write */
    void checkKeys(List<Exchange> messages) {
        if (key != null) {
            key.checkSplit(messages);
        }
    }

    boolean hasKey() {
        return key != null;
    }

    public List<@Nullable String> pathValues(Exchange exchange) {
        List<@Nullable String> pathValues = path.isEmpty() ? List.of() : new ArrayList<>();
        for (Option part : path) {
            pathValues.add(pathValue(part, exchange));
        }
        return pathValues;
    }

    Message evaluate(Exchange exchange, @Nullable SourceRecord record) {
        Map<String, @Nullable Object> fields = columns.isEmpty() && !kafkaMetadata ? Map.of() : new LinkedHashMap<>();
        if (kafkaMetadata) {
            fields.put(KafkaExchanges.METADATA_COLUMN, KafkaExchanges.metadata(exchange));
        }
        columns.forEach((name, option) -> fields.put(name, option.evaluate(exchange, Object.class)));
        String keyValue = key == null ? null : key.of(exchange);
        return new Message(
                debezium
                        ? DebeziumExchanges.body(exchange)
                        : exchange.getMessage().getBody(),
                pathValues(exchange),
                fields,
                new Details(() -> exchange, sourceTable(exchange), FileParts.of(exchange)),
                keyValue,
                record);
    }

    private static @Nullable SourceTable sourceTable(Exchange exchange) {
        return exchange.getMessage().getBody() instanceof FromTable rows
                ? rows.source()
                : (SourceTable) exchange.getProperty(SourceTable.PROPERTY);
    }

    /** Whether {@link #ofValue} gives what {@link #evaluate} would. */
    boolean needNoExchange() {
        return path.isEmpty() && columns.isEmpty() && key == null && !kafkaMetadata && !debezium;
    }

    Message ofValue(@Nullable Object value, SourceRecord record, Supplier<Exchange> exchange) {
        return new Message(value, List.of(), Map.of(), new Details(exchange, null, null), null, record);
    }

    private final class Details implements Message.Details {
        private final Supplier<Exchange> exchange;
        private final @Nullable SourceTable source;
        private final @Nullable FilePart filePart;

        Details(Supplier<Exchange> exchange, @Nullable SourceTable source, @Nullable FilePart filePart) {
            this.filePart = filePart;
            this.source = source;
            this.exchange = exchange;
        }

        @Override
        public Exchange origin() {
            return exchange.get();
        }

        @Override
        public Partitioning partitioning() {
            return partitioning.apply(origin());
        }

        @Override
        public @Nullable SourceTable sourceTable() {
            return source;
        }

        @Override
        public @Nullable FilePart filePart() {
            return filePart;
        }

        @Override
        public @Nullable String fileName() {
            ConsumedFile file = ConsumedFile.of(origin());
            return file == null
                    ? origin().getMessage().getHeader(Exchange.FILE_NAME_CONSUMED, String.class)
                    : file.name();
        }

        @Override
        public Map<String, Object> headers() {
            return origin().getMessage().getHeaders();
        }

        @Override
        public List<List<String>> keys() {
            return rowKeys.apply(origin());
        }

        @Override
        public @Nullable Object messageKey() {
            return DebeziumExchanges.key(origin());
        }

        @Override
        public @Nullable String topic() {
            return KafkaExchanges.topic(origin().getMessage());
        }
    }

    /** A message that lacks what the expression reaches into names no table, which is the fault of its rows. */
    private static @Nullable String pathValue(Option part, Exchange exchange) {
        try {
            return part.evaluate(exchange, String.class);
        } catch (IcebergException noValue) {
            return null;
        }
    }
}
