package io.cameliceberg.examples;

import io.cameliceberg.error.IcebergException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.camel.RoutesBuilder;
import org.apache.camel.main.Main;
import org.slf4j.LoggerFactory;

/** {@code examples/run ROUTE.yaml [key=value ...]}: runs a route file, or the Java example, until it is stopped. */
public final class RouteRunner {
    private static final int FAILED = 1;
    private static final int MISUSED = 2;

    private RouteRunner() {}

    public static void main(String[] args) {
        System.exit(runFile(args));
    }

    private static int runFile(String[] args) {
        boolean inJava = args[0].equals("aggregator");
        if (!inJava && !Files.isRegularFile(Path.of(args[0]))) {
            System.err.println("No such route file: " + args[0]);
            return MISUSED;
        }
        Main camel = inJava ? camelFor(new AggregatorRoute()) : camelFor("file:" + args[0]);
        for (int i = 1; i < args.length; i++) {
            int equals = args[i].indexOf('=');
            if (equals < 1) {
                // Not echoed: it may be half of a secret.
                System.err.println("Argument " + (i + 1) + " is not of the form key=value");
                return MISUSED;
            }
            camel.addOverrideProperty(args[i].substring(0, equals), args[i].substring(equals + 1));
        }
        return run(camel);
    }

    static Main camelFor(String routes) {
        Main camel = new Main();
        camel.configure().setRoutesIncludePattern(routes);
        return camel;
    }

    private static Main camelFor(RoutesBuilder routes) {
        Main camel = new Main();
        camel.configure().addRoutesBuilder(routes);
        return camel;
    }

    /** Blocks until Camel stops, and returns the exit status. */
    static int run(Main camel) {
        try {
            camel.run();
            return camel.getExitCode();
        } catch (Exception e) {
            LoggerFactory.getLogger(RouteRunner.class).debug("The routes did not start", e);
            System.err.println("The routes did not start: " + reason(e));
            return FAILED;
        }
    }

    /** The component's own message where there is one, else every message down the chain of causes. */
    private static String reason(Throwable failure) {
        StringBuilder chain = new StringBuilder();
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            String message = cause.getMessage() == null ? cause.toString() : cause.getMessage();
            if (cause instanceof IcebergException) {
                return message;
            }
            if (chain.indexOf(message) < 0) {
                chain.append(chain.isEmpty() ? "" : "\n  because: ").append(message);
            }
        }
        return chain.toString();
    }
}
