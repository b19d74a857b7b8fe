package io.cameliceberg.internal.camel.producer;

import com.github.benmanes.caffeine.cache.Caffeine;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.camel.source.ReplacedText;
import io.cameliceberg.internal.format.BodyLabel;
import io.cameliceberg.internal.format.BodyReader;
import java.io.File;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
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
import org.apache.commons.io.input.ReaderInputStream;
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
            return file.getBody() == null ? null : inItsCharset(adapt(file.getBody()));
        } else if (body instanceof StreamCache cache) {
            return rewinding(cache);
        } else if (isReadOnce(body)) {
            if (!READ.add(body)) {
                throw new IcebergException(
                        ErrorCode.INVALID_ROW,
                        "Cannot write a body that an earlier attempt has read from: a stream or an iterator can be read"
                                + " only once. Turn on stream caching with spooling, or send a file or a list.");
            }
            return body instanceof Reader text ? utf8(text) : body;
        }
        // Such as the buffers of Netty and Vert.x, which would otherwise be taken for POJOs.
        boolean buffer = body.getClass().getName().startsWith("io.netty.")
                || body.getClass().getName().startsWith("io.vertx.");
        byte[] bytes =
                buffer ? exchange.getContext().getTypeConverter().tryConvertTo(byte[].class, exchange, body) : null;
        return bytes == null ? body : bytes;
    }

    @Override
    public BodyLabel label() {
        Message message = exchange.getMessage();
        return new BodyLabel(
                message.getHeader(Exchange.FILE_NAME, String.class),
                message.getHeader(Exchange.CONTENT_TYPE, String.class),
                null);
    }

    @Override
    public void checkReplacementCharacter() throws IOException {
        ReplacedText.check(exchange);
    }

    /** Applies the {@code charset} of the file's endpoint. Camel's own conversion would go to the platform's. */
    private @Nullable Object inItsCharset(@Nullable Object content) throws IOException {
        String name = exchange.getProperty(ExchangePropertyKey.CHARSET_NAME, String.class);
        if (name == null || Charset.forName(name).equals(StandardCharsets.UTF_8)) {
            return content;
        }
        InputStream bytes = content instanceof File file
                ? Files.newInputStream(file.toPath())
                : exchange.getContext().getTypeConverter().convertTo(InputStream.class, content);
        return bytes == null
                ? content
                : utf8(new InputStreamReader(bytes, Charset.forName(name).newDecoder()));
    }

    /** Reads a cached stream from its start, and leaves it there for the rest of the route. */
    private static Object rewinding(StreamCache cache) throws IOException {
        cache.reset();
        if (!(cache instanceof InputStream || cache instanceof Reader)) {
            return cache;
        }
        return new FilterInputStream(cache instanceof Reader text ? utf8(text) : (InputStream) cache) {
            @Override
            public void close() {
                cache.reset();
            }
        };
    }

    private static InputStream utf8(Reader text) throws IOException {
        return ReaderInputStream.builder()
                .setReader(text)
                .setCharsetEncoder(StandardCharsets.UTF_8.newEncoder())
                .get();
    }
}
