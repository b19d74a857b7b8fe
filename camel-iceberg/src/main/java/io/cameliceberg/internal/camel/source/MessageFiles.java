package io.cameliceberg.internal.camel.source;

import io.cameliceberg.internal.camel.source.file.ConsumedFile;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.camel.Exchange;
import org.apache.camel.ExchangePropertyKey;
import org.apache.camel.Message;
import org.apache.camel.processor.Splitter;
import org.apache.camel.spi.CamelInternalProcessorAdvice;
import org.apache.camel.spi.InternalProcessor;
import org.jspecify.annotations.Nullable;

/**
 * What the headers of a message call its body, and whether that body is a whole file. A splitter may give whole files, as
 * the entries of a zip are, or cut one file into lines. Only the first of those parts has the headings of a CSV file. To
 * tell the two apart, an advice on each splitter notes the name of what it splits.
 */
public final class MessageFiles {
    private static final String PROPERTY = "CamelIcebergSplitInput";

    private static final List<String> NAME_HEADERS = List.of(
            "CamelSplitAttachmentId",
            Exchange.FILE_NAME,
            "CamelAwsS3Key",
            "CamelMinioObjectName",
            "CamelAzureStorageBlobBlobName",
            "CamelGoogleCloudStorageObjectName");

    private static final Pattern ATTACHMENT = Pattern.compile("(?i)filename\\*?\\s*=\\s*(?:\"([^\"]*)|([^;\\s]*))");

    /** @param isTokenized whether the splitter cuts text at a separator, so that its parts are never files */
    private record SplitInput(
            @Nullable String name, @Nullable String contentType, boolean isTokenized) {}

    private MessageFiles() {}

    public static @Nullable String name(Exchange exchange) {
        Message message = exchange.getMessage();
        for (String header : NAME_HEADERS) {
            if (message.getHeader(header) instanceof String name) {
                return name;
            }
        }
        ConsumedFile file = ConsumedFile.of(exchange);
        if (file != null) {
            return file.name();
        }
        if (message.getHeader("Content-Disposition") instanceof String disposition) {
            Matcher name = ATTACHMENT.matcher(disposition);
            if (name.find()) {
                return Objects.requireNonNullElse(name.group(1), name.group(2));
            }
        }
        Object uri = message.getHeader(Exchange.HTTP_URI);
        Object path = uri != null ? uri : message.getHeader(Exchange.HTTP_PATH);
        return path == null ? null : path.toString().split("\\?", 2)[0];
    }

    public static @Nullable String contentType(Exchange exchange) {
        Message message = exchange.getMessage();
        String type = message.getHeader(Exchange.CONTENT_TYPE, String.class);
        return type != null ? type : message.getHeader("CamelAwsS3ContentType", String.class);
    }

    /**
     * Whether a splitter has cut the body out of a longer one. It has not if the part has a name of its own, or if a later
     * step has fetched bytes of another type for it.
     */
    public static boolean isPart(Exchange exchange, boolean isText) {
        if (exchange.getProperty(ExchangePropertyKey.SPLIT_INDEX) == null) {
            return false;
        }
        if (!(exchange.getProperty(PROPERTY) instanceof SplitInput input) || (isText && input.isTokenized())) {
            return true;
        }
        boolean isFetched = !isText
                && exchange.getMessage().getHeader(Exchange.HTTP_RESPONSE_CODE) != null
                && !Objects.equals(input.contentType(), contentType(exchange));
        return !isFetched && Objects.equals(input.name(), name(exchange));
    }

    /** Puts the advice on each splitter, before the route takes messages. */
    public static void track(RoutePaths paths) {
        for (RoutePaths.Step step : paths.steps()) {
            InternalProcessor channel = step.channel();
            if (step.processor() instanceof Splitter splitter
                    && channel != null
                    && channel.getAdvice(Advice.class) == null) {
                channel.addAdvice(
                        new Advice(String.valueOf(splitter.getExpression()).contains("tokenize")));
            }
        }
    }

    private record Advice(boolean isTokenized) implements CamelInternalProcessorAdvice<Object> {
        @Override
        public @Nullable Object before(Exchange exchange) {
            Object outer = exchange.getProperty(PROPERTY);
            exchange.setProperty(PROPERTY, new SplitInput(name(exchange), contentType(exchange), isTokenized));
            return outer;
        }

        @Override
        public void after(Exchange exchange, @Nullable Object outer) {
            exchange.setProperty(PROPERTY, outer);
        }
    }
}
