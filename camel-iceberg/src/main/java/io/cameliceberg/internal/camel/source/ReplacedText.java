package io.cameliceberg.internal.camel.source;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.camel.source.file.ConsumedFile;
import io.cameliceberg.internal.camel.source.kafka.KafkaExchanges;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Writer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.Collections;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.regex.Pattern;
import org.apache.camel.Exchange;
import org.apache.camel.Route;
import org.apache.camel.WrappedFile;
import org.apache.camel.processor.Splitter;
import org.apache.camel.support.ExchangeHelper;
import org.apache.camel.support.processor.ConvertBodyProcessor;
import org.apache.camel.support.processor.UnmarshalProcessor;
import org.jspecify.annotations.Nullable;

/**
 * Judges text that holds U+FFFD. Camel puts that character for bytes that it cannot decode, but a source may also really
 * hold it, so this looks at where the text came from:
 *
 * <ol>
 *   <li>If the exchange's file is still at hand, its bytes decide.
 *   <li>Else, if a step of the route decodes bytes, a Kafka record's bytes decide.
 *   <li>From any other source, such a route must have named the charset.
 * </ol>
 */
public final class ReplacedText {
    /** The data formats that refuse such bytes themselves, or that decode no text, by a part of their class's name. */
    private static final Pattern STRICT_FORMAT = Pattern.compile("(?i).*(jackson|avro|protobuf|zip|tarfile|base64).*");

    private static final byte[] GZIP = {0x1f, (byte) 0x8b};
    private static final byte[] ZIP = {'P', 'K', 3, 4};

    private enum Decoding {
        WORKS,
        FAILS,
        UNKNOWN
    }

    /** A split file comes as many exchanges, and this spares reading it for each. */
    private static final Map<WrappedFile<?>, Decoding> FILES = Collections.synchronizedMap(new WeakHashMap<>());

    private static final Map<Route, Boolean> ROUTES = Collections.synchronizedMap(new WeakHashMap<>());

    private ReplacedText() {}

    /** Fails the whole exchange: a dead letter would hold the damaged text, and the source would pass as done. */
    public static void check(Exchange exchange) throws IOException {
        Charset charset = ExchangeHelper.getCharset(exchange, true);
        Decoding decoding = Decoding.UNKNOWN;
        if (exchange.getProperty("CamelFileExchangeFile") instanceof WrappedFile<?> file) {
            Decoding known = FILES.get(file);
            decoding = known != null ? known : tryDecoding(file.getBody(), charset);
            FILES.put(file, decoding);
        }
        if (decoding == Decoding.FAILS) {
            throw new IcebergException(
                    ErrorCode.INVALID_ROW,
                    "Cannot write " + exchange.getMessage().getHeader(Exchange.FILE_NAME, "the file")
                            + ": it is not in "
                            + charset + ", so Camel has replaced some of its characters. Set charset on its endpoint,"
                            + " such as windows-1252 for Excel's plain CSV.");
        }
        if (decoding == Decoding.UNKNOWN && isDecoded(exchange) && mayNotDecode(exchange, charset)) {
            throw new IcebergException(
                    ErrorCode.INVALID_ROW,
                    "Cannot write text that holds U+FFFD, which Camel puts for bytes that are not " + charset
                            + ". Before the step that decodes the body, set the header CamelCharsetName to the source's"
                            + " charset; to " + charset + " if the source really holds that character.");
        }
    }

    private static boolean mayNotDecode(Exchange exchange, Charset charset) throws IOException {
        if (exchange.getProperty(KafkaExchanges.BINARY_VALUE) instanceof byte[] value) {
            Decoding decoding = tryDecoding(value, charset);
            if (decoding != Decoding.UNKNOWN) {
                return decoding == Decoding.FAILS;
            }
        } else if (KafkaExchanges.isKafka(exchange.getFromEndpoint())) {
            // The record came as text, which the consumer makes only of bytes that decode.
            return false;
        }
        return ExchangeHelper.getCharsetName(exchange, false) == null;
    }

    private static Decoding tryDecoding(@Nullable Object content, Charset charset) throws IOException {
        byte[] start;
        try (InputStream bytes = open(content)) {
            start = bytes == null ? null : bytes.readNBytes(ZIP.length);
        }
        if (start == null || Arrays.equals(start, ZIP) || Arrays.equals(Arrays.copyOf(start, GZIP.length), GZIP)) {
            return Decoding.UNKNOWN;
        }
        try (InputStream bytes = open(content)) {
            new InputStreamReader(bytes, charset.newDecoder()).transferTo(Writer.nullWriter());
            return Decoding.WORKS;
        } catch (CharacterCodingException malformed) {
            return Decoding.FAILS;
        }
    }

    /** Null if the content was a stream, or the file has moved. */
    private static @Nullable InputStream open(@Nullable Object content) throws IOException {
        return content instanceof File local && !local.isFile() ? null : ConsumedFile.open(content);
    }

    private static boolean isDecoded(Exchange exchange) {
        String id = exchange.getFromRouteId();
        Route route = id == null ? null : exchange.getContext().getRoute(id);
        if (route == null) {
            return false;
        }
        return ROUTES.computeIfAbsent(
                route, any -> RoutePaths.of(route).steps().stream().anyMatch(step -> decodes(step.processor())));
    }

    private static boolean decodes(Object step) {
        if (step instanceof ConvertBodyProcessor converter) {
            return converter.getType() == String.class && converter.getCharset() == null;
        } else if (step instanceof UnmarshalProcessor unmarshal) {
            return !STRICT_FORMAT.matcher(unmarshal.getTraceLabel()).matches();
        }
        return step instanceof Splitter splitter
                && String.valueOf(splitter.getExpression()).contains("tokenize");
    }
}
