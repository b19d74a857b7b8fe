package io.cameliceberg.internal.storage;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.event.InternalErrors;
import java.nio.file.FileSystemException;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;

/** What a catalog client or a cloud SDK threw, with its causes. It becomes a coded error that shows no secret. */
public final class LibraryFailure {
    private static final int MAX_REASON_LENGTH = 500;

    /** The JDK and Netty have no exception type for an answer that is not TLS. */
    private static final Pattern NOT_TLS =
            Pattern.compile("(?i)plaintext|unrecognized SSL message|not an SSL/TLS record");

    /** The code of a failure, and the sentence that tells the user what to do about it. */
    public record Diagnosis(ErrorCode code, String cure) {}

    private final List<Throwable> causes;
    private final Secrets secrets;

    public LibraryFailure(Throwable thrown, Secrets secrets) {
        this.causes = InternalErrors.causes(thrown).toList();
        this.secrets = secrets;
    }

    public Throwable thrown() {
        return causes.get(0);
    }

    /** What was thrown, and then its causes from the outside in. */
    public Stream<Throwable> causes() {
        return causes.stream();
    }

    public <T> Optional<T> find(Class<T> type) {
        return causes().filter(type::isInstance).map(type::cast).findFirst();
    }

    public boolean has(Class<? extends Throwable> type) {
        return find(type).isPresent();
    }

    /** As {@link #has}, for an exception of a library that may not be on the class path. */
    public boolean hasNamed(String simpleClassName) {
        return causes().anyMatch(cause -> cause.getClass().getSimpleName().equals(simpleClassName));
    }

    /** Searches the messages. Use it only for a fault that has no exception type, status or error code of its own. */
    public boolean mentions(Pattern text) {
        return causes().anyMatch(cause ->
                text.matcher(String.valueOf(cause.getMessage())).find());
    }

    public boolean isServerWithoutTls() {
        return has(SSLException.class) && mentions(NOT_TLS);
    }

    /** @param start what failed, such as "Cannot load shop.orders: " */
    public IcebergException toException(String start, Diagnosis diagnosis) {
        return new IcebergException(
                diagnosis.code(), start + reason() + ". " + diagnosis.cure(), secrets.ifSafeToLog(thrown()));
    }

    /** The outermost message says what failed, and the innermost says why. */
    public String reason() {
        String outer = describe(thrown());
        String inner = describe(causes.get(causes.size() - 1));
        return outer.contains(inner) ? outer : inner.contains(outer) ? inner : outer + " (" + inner + ")";
    }

    private String describe(Throwable cause) {
        // These two have only the name of a file or a class as their message.
        boolean needsType = cause instanceof FileSystemException || cause instanceof LinkageError;
        String message = cause.getMessage();
        String text = secrets.mask(message == null || needsType ? cause.toString() : message);
        // Azure's SDK gives a page of advice for developers, and then the server's reason as XML.
        text = text.replaceAll("(?s)If you are using a .*personally identifiable information\\.", "");
        return oneLine(text.contains("<?xml") ? text.replaceAll("<\\?xml[^>]*>|</?\\w+>", " ") : text);
    }

    /** Shortens a server's text for a message. Mask it first, or the cut may leave a piece of a secret. */
    public static String oneLine(String text) {
        String line = text.replaceAll("\\s+", " ").strip();
        return line.length() > MAX_REASON_LENGTH ? line.substring(0, MAX_REASON_LENGTH) + ".." : line;
    }
}
