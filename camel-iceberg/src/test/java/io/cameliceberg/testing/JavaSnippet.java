package io.cameliceberg.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.tools.ToolProvider;
import org.apache.camel.builder.RouteBuilder;

/** Java from the manual, compiled as the body of a {@link RouteBuilder}. Its routes can run until it is closed. */
public final class JavaSnippet implements AutoCloseable {
    private final URLClassLoader loader;

    public JavaSnippet(Path folder, String snippet) throws IOException {
        Path source = Files.writeString(folder.resolve("Snippet.java"), """
                import io.cameliceberg.*;
                import io.cameliceberg.error.*;
                import java.io.File;
                import org.apache.camel.builder.AggregationStrategies;
                import org.apache.camel.support.processor.state.FileStateRepository;
                public class Snippet extends org.apache.camel.builder.RouteBuilder {
                    public void configure() { %s }
                }""".formatted(snippet));
        assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, "-proc:none", source.toString()))
                .isZero();
        this.loader = new URLClassLoader(new URL[] {folder.toUri().toURL()}, JavaSnippet.class.getClassLoader());
    }

    public RouteBuilder routes() throws ReflectiveOperationException {
        return (RouteBuilder) loader.loadClass("Snippet").getConstructor().newInstance();
    }

    @Override
    public void close() throws IOException {
        loader.close();
    }
}
