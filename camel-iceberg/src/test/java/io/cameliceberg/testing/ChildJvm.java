package io.cameliceberg.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** A main class of the tests, in a process of its own. */
public final class ChildJvm implements AutoCloseable {
    private final Process process;
    private final Path log;

    public ChildJvm(Path folder, List<String> jvmOptions, Class<?> main, String... arguments) throws IOException {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(jvmOptions);
        command.addAll(
                List.of("-XX:+ExitOnOutOfMemoryError", "-cp", System.getProperty("java.class.path"), main.getName()));
        command.addAll(List.of(arguments));
        this.log = Files.createTempFile(folder, main.getSimpleName(), ".log");
        this.process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
    }

    public String output() throws IOException {
        return Files.readString(log);
    }

    public long pid() {
        return process.pid();
    }

    public boolean isAlive() {
        return process.isAlive();
    }

    /** Sends a signal such as {@code STOP}, for which Java has no call. */
    public void signal(String name) throws IOException, InterruptedException {
        assertThat(isAlive()).as("alive; %s", output()).isTrue();
        Process kill = new ProcessBuilder("sh", "-c", "kill -s " + name + " " + process.pid()).start();
        assertThat(kill.waitFor()).as("exit code of kill").isZero();
    }

    public void closeInput() throws IOException {
        process.getOutputStream().close();
    }

    public void awaitSuccess(int seconds) throws IOException, InterruptedException {
        assertThat(process.waitFor(seconds, TimeUnit.SECONDS))
                .as("ended; %s", output())
                .isTrue();
        assertThat(process.exitValue()).as("exit code; %s", output()).isZero();
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
