package io.cameliceberg.testing;

import io.cameliceberg.internal.storage.LocalFileIO;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.eclipse.jetty.ee10.servlet.FilterHolder;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.ee10.servlet.ServletHolder;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;

/**
 * Iceberg's REST servlet on the loopback interface, over local files, with faults on demand:
 *
 * <pre>{@code server.commits().next(2, Fault.conflict()).next(Fault.statusAfter(500));}</pre>
 */
public final class RestServer implements AutoCloseable {
    private static final Pattern TABLE = Pattern.compile("/v1/namespaces/[^/]+/tables/[^/]+");
    private static final Pattern TABLES = Pattern.compile("/v1/namespaces/[^/]+/tables");

    private final JdbcCatalog catalog = new JdbcCatalog();
    private final Server jetty = new Server();
    private final ServerConnector connector = new ServerConnector(jetty, 1, 1);
    private final Requests commits = new Requests();
    private final Requests loads = new Requests();
    private final Requests creates = new Requests();
    private final Requests others = new Requests();
    private final Map<String, String> headers = new ConcurrentHashMap<>();
    private final CompletableFuture<Void> closing = new CompletableFuture<>();

    /** Keeps the tables, and the catalog as {@code catalog.db}, in the folder. */
    public RestServer(Path folder) {
        this(folder, Map.of());
    }

    /** @param overrides of the catalog's properties, for a warehouse elsewhere */
    public RestServer(Path folder, Map<String, String> overrides) {
        try {
            Files.createDirectories(folder);
            Map<String, String> properties = new HashMap<>(Map.of(
                    CatalogProperties.URI,
                    "jdbc:sqlite:" + folder.resolve("catalog.db").toUri(),
                    CatalogProperties.WAREHOUSE_LOCATION,
                    folder.toAbsolutePath().toString(),
                    CatalogProperties.FILE_IO_IMPL,
                    LocalFileIO.class.getName(),
                    "jdbc.schema-version",
                    "V1",
                    "jdbc.strict-mode",
                    "true",
                    "jdbc.busy_timeout",
                    "30000"));
            properties.putAll(overrides);
            catalog.initialize("default", properties);
            ServletContextHandler context = new ServletContextHandler();
            context.addServlet(new ServletHolder(new RESTCatalogServlet(new RESTCatalogAdapter(catalog))), "/*");
            Filter faults = (request, response, chain) ->
                    serve((HttpServletRequest) request, (HttpServletResponse) response, chain);
            context.addFilter(new FilterHolder(faults), "/*", EnumSet.of(DispatcherType.REQUEST));
            connector.setHost("127.0.0.1");
            jetty.addConnector(connector);
            jetty.setHandler(context);
            jetty.start();
            connector.setPort(connector.getLocalPort());
        } catch (Exception e) {
            throw new IllegalStateException("Cannot start the REST server", e);
        }
    }

    public String uri() {
        return "http://127.0.0.1:" + connector.getPort();
    }

    /** The catalog behind the server, past all faults and counts: for reading back, and for being another writer. */
    public JdbcCatalog catalog() {
        return catalog;
    }

    /** Updates of a table: appends and schema changes. */
    public Requests commits() {
        return commits;
    }

    public Requests loads() {
        return loads;
    }

    /** Creations of a table. */
    public Requests creates() {
        return creates;
    }

    /** The rest: configuration and namespaces. */
    public Requests others() {
        return others;
    }

    /** The last value that any request gave this header, or null. */
    public String header(String name) {
        return headers.get(name.toLowerCase(Locale.ROOT));
    }

    /** Closes the port and every connection. */
    public void goDown() {
        try {
            connector.stop();
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    /** Listens again, on the same port. */
    public void comeBack() {
        try {
            connector.start();
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public void close() {
        closing.complete(null);
        try {
            jetty.stop();
        } catch (Exception e) {
            throw new IllegalStateException(e);
        } finally {
            catalog.close();
        }
    }

    private void serve(HttpServletRequest request, HttpServletResponse response, FilterChain chain) throws IOException {
        for (String name : Collections.list(request.getHeaderNames())) {
            headers.put(name.toLowerCase(Locale.ROOT), request.getHeader(name));
        }
        kindOf(request).take().apply(new Call(request, response, chain, closing));
    }

    private Requests kindOf(HttpServletRequest request) {
        boolean post = request.getMethod().equals("POST");
        if (TABLE.matcher(request.getRequestURI()).matches()
                || request.getRequestURI().endsWith("/transactions/commit")) {
            return post ? commits : request.getMethod().equals("GET") ? loads : others;
        }
        return post && TABLES.matcher(request.getRequestURI()).matches() ? creates : others;
    }
}
