package io.cameliceberg.runtimes;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** A line of the shell, with a JDK of the test's choice. */
final class Command implements AutoCloseable {
    private final Process process;
    private final Path log;

    Command(String line, Path folder, Path jdk, Map<String, String> variables) throws IOException {
        this.log = folder.resolve("command.log");
        ProcessBuilder builder = new ProcessBuilder("bash", "-c", "exec " + line)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile());
        builder.environment().put("JAVA_HOME", jdk.toString());
        builder.environment().put("PATH", jdk.resolve("bin") + File.pathSeparator + System.getenv("PATH"));
        builder.environment().put("JDK_JAVA_OPTIONS", "-XX:TieredStopAtLevel=1");
        builder.environment().putAll(variables);
        this.process = builder.start();
    }

    String output() throws IOException {
        return Files.readString(log);
    }

    boolean isAlive() {
        return process.isAlive();
    }

    void awaitSuccess() throws IOException, InterruptedException {
        // The first build of a project downloads its dependencies.
        assertThat(process.waitFor(15, TimeUnit.MINUTES))
                .as("ended; %s", output())
                .isTrue();
        assertThat(process.exitValue()).as("exit code; %s", output()).isZero();
    }

    /** As Kubernetes would. */
    void stop() throws IOException, InterruptedException {
        process.destroy();
        assertThat(process.waitFor(60, TimeUnit.SECONDS))
                .as("stopped; %s", output())
                .isTrue();
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
