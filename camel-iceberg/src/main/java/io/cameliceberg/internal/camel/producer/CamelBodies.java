package io.cameliceberg.internal.camel.producer;

import com.github.benmanes.caffeine.cache.Caffeine;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.camel.source.MessageFiles;
import io.cameliceberg.internal.camel.source.ReplacedText;
import io.cameliceberg.internal.camel.source.stream.SpooledStream;
import io.cameliceberg.internal.format.BodyLabel;
import io.cameliceberg.internal.format.BodyLabel.Origin;
import io.cameliceberg.internal.format.BodyReader;
import io.cameliceberg.internal.format.FormatChoice;
import io.cameliceberg.internal.format.Utf8;
import java.io.BufferedInputStream;
import java.io.File;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Iterator;
import java.util.Map;
import java.util.Set;
import java.util.stream.BaseStream;
import org.apache.camel.Exchange;
import org.apache.camel.ExchangePropertyKey;
import org.apache.camel.Message;
import org.apache.camel.StreamCache;
import org.apache.camel.WrappedFile;
import org.jspecify.annotations.Nullable;

/** Turns Camel's own kinds of body, such as a {@code GenericFile} or a {@code StreamCache}, into ones that can be parsed. */
final class CamelBodies implements BodyReader.Adapter {
    /**
     * The streams and iterators that any endpoint has read from. On a redelivery, the rest of one would be taken for the
     * whole body, and its first rows lost.
     */
    private static final Set<Object> READ = Collections.newSetFromMap(Caffeine.newBuilder()
            .weakKeys()
            .executor(Runnable::run)
            .<Object, Boolean>build()
            .asMap());

    private static final int HEAD_BYTES = 256;

    private final Exchange exchange;

    CamelBodies(Exchange exchange) {
        this.exchange = exchange;
    }

    private static boolean isReadOnce(@Nullable Object body) {
        return body instanceof InputStream
                || body instanceof Reader
                || body instanceof Iterator
                || body instanceof BaseStream;
    }

    static boolean canBeReadAgain(Exchange message) {
        Object body = message.getMessage().getBody();
        Object content = body instanceof WrappedFile<?> file ? file.getBody() : body;
        return content instanceof StreamCache || !isReadOnce(content);
    }

    @Override
    public @Nullable Object adapt(Object body) throws IOException {
        if (body instanceof byte[] || body instanceof String || body instanceof Map) {
            return body;
        } else if (body instanceof Exchange inner) {
            return adapt(inner.getMessage());
        } else if (body instanceof Message message) {
            return message.getBody() == null ? null : adapt(message.getBody());
        } else if (body instanceof WrappedFile<?> file) {
            return file.getBody() == null ? null : adapt(file.getBody());
        } else if (body instanceof StreamCache cache) {
            return rewinding(cache);
        } else if (isReadOnce(body)) {
            if (!READ.add(body)) {
                throw new IcebergException(
                        ErrorCode.INVALID_ROW,
                        "Cannot write a body that an earlier attempt has read from: a stream or an iterator can be read"
                                + " only once. Turn on stream caching, or send a file or a list.");
            }
            return body instanceof Reader text ? Utf8.stream(text) : body;
        }
        // Such as the buffers of Netty and Vert.x, which would otherwise be taken for POJOs.
        boolean buffer = body.getClass().getName().startsWith("io.netty.")
                || body.getClass().getName().startsWith("io.vertx.");
        byte[] bytes =
                buffer ? exchange.getContext().getTypeConverter().tryConvertTo(byte[].class, exchange, body) : null;
        return bytes == null ? body : bytes;
    }

    @Override
    public BodyLabel label(Object body) {
        Object content = body instanceof WrappedFile<?> file ? file.getBody() : body;
        boolean isText = content instanceof CharSequence || content instanceof Reader;
        File local =
                content instanceof Path path ? new File(path.toString()) : content instanceof File own ? own : null;
        boolean isFile = local != null || isConsumedFile(body);
        String name =
                local != null && BodyLabel.isCsvName(local.getName()) ? local.getName() : MessageFiles.name(exchange);
        return new BodyLabel(
                name,
                MessageFiles.contentType(exchange),
                body instanceof InputStream && isFromLocalFile() ? null : charsetName(),
                isText ? Origin.TEXT : isConsumedFile(body) ? Origin.FILE : Origin.BYTES,
                !isFile && MessageFiles.isPart(exchange, isText));
    }

    /** A large download is the body itself, with no wrapper. */
    private boolean isConsumedFile(Object body) {
        return body instanceof WrappedFile
                || (body instanceof SpooledStream
                        && exchange.getProperty("CamelFileExchangeFile") instanceof WrappedFile<?> file
                        && body.equals(file.getBody()));
    }

    private @Nullable String charsetName() {
        String ofEndpoint = exchange.getProperty(ExchangePropertyKey.CHARSET_NAME, String.class);
        return ofEndpoint != null ? ofEndpoint : exchange.getMessage().getHeader(Exchange.CHARSET_NAME, String.class);
    }

    /** Camel's stream of such a file has already been decoded from its endpoint's charset. */
    private boolean isFromLocalFile() {
        return exchange.getProperty("CamelFileExchangeFile") instanceof WrappedFile<?> file
                && file.getFile() instanceof File;
    }

    @Override
    public void checkReplacementCharacter() throws IOException {
        ReplacedText.check(exchange);
    }

    /**
     * For a copy of the body. Bytes that start as JSON are read as UTF-8, so a file of JSON is converted to that now. Any
     * other file keeps its bytes, since the charset is not for those of an archive.
     */
    BodyReader.Adapter forCopy() {
        return new BodyReader.Adapter() {
            @Override
            public @Nullable Object adapt(Object body) throws IOException {
                Object content = CamelBodies.this.adapt(body);
                return isConsumedFile(body) && content != null
                        ? jsonToUtf8(content, CamelBodies.this.label(body).jsonCharset())
                        : content;
            }

            @Override
            public void checkReplacementCharacter() throws IOException {
                CamelBodies.this.checkReplacementCharacter();
            }
        };
    }

    private Object jsonToUtf8(Object content, Charset charset) throws IOException {
        if (charset.equals(StandardCharsets.UTF_8)) {
            return content;
        }
        InputStream raw = content instanceof File file
                ? Files.newInputStream(file.toPath())
                : exchange.getContext().getTypeConverter().convertTo(InputStream.class, content);
        if (raw == null) {
            return content;
        }
        InputStream bytes = new BufferedInputStream(raw);
        bytes.mark(HEAD_BYTES);
        byte[] head = bytes.readNBytes(HEAD_BYTES);
        bytes.reset();
        return FormatChoice.startsAsJson(head, charset) ? Utf8.stream(bytes, charset) : bytes;
    }

    /** Reads a cached stream from its start, and leaves it there for the rest of the route. */
    private static Object rewinding(StreamCache cache) throws IOException {
        cache.reset();
        if (!(cache instanceof InputStream || cache instanceof Reader)) {
            return cache;
        }
        return new FilterInputStream(cache instanceof Reader text ? Utf8.stream(text) : (InputStream) cache) {
            @Override
            public void close() {
                cache.reset();
            }
        };
    }
}
