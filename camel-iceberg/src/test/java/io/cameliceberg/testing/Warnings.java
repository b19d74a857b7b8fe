package io.cameliceberg.testing;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.lang.reflect.Field;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.simple.SimpleLogger;
import org.slf4j.simple.SimpleLoggerFactory;
import org.slf4j.spi.LocationAwareLogger;

/** Catches what the component logs from INFO up, which the tests' logger writes to standard error. */
public final class Warnings implements AutoCloseable {
    private static final Pattern OUR_LOGGER = Pattern.compile(" io\\.cameliceberg[.\\w$]* - ");

    /** The simple logger reads it when it creates a logger. */
    private static final String LEVEL_PROPERTY = "org.slf4j.simpleLogger.log.io.cameliceberg";

    private final PrintStream original = System.err;
    private final ByteArrayOutputStream caught = new ByteArrayOutputStream();

    public Warnings() {
        setLevel("info", LocationAwareLogger.INFO_INT);
        System.setErr(new PrintStream(caught, true, StandardCharsets.UTF_8));
    }

    /** Turns the component's log off until the result is closed, for a test that would fill it. */
    public static AutoCloseable silence() {
        setLevel("off", Integer.MAX_VALUE);
        return () -> setLevel("warn", LocationAwareLogger.WARN_INT);
    }

    public List<String> containing(String text) {
        return caught.toString(StandardCharsets.UTF_8)
                .lines()
                .filter(line -> OUR_LOGGER.matcher(line).find() && line.contains(text))
                .toList();
    }

    @Override
    public void close() {
        setLevel("warn", LocationAwareLogger.WARN_INT);
        System.setErr(original);
    }

    /** Sets the level of the loggers that exist, for which the simple logger has no call, and of those to come. */
    private static void setLevel(String name, int level) {
        System.setProperty(LEVEL_PROPERTY, name);
        try {
            Field loggers = SimpleLoggerFactory.class.getDeclaredField("loggerMap");
            Field current = SimpleLogger.class.getDeclaredField("currentLogLevel");
            loggers.setAccessible(true);
            current.setAccessible(true);
            for (Object logger : ((Map<?, ?>) loggers.get(LoggerFactory.getILoggerFactory())).values()) {
                if (((Logger) logger).getName().startsWith("io.cameliceberg")) {
                    current.setInt(logger, level);
                }
            }
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }
}
