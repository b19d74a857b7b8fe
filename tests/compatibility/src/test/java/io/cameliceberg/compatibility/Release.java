package io.cameliceberg.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** A released commit, built from the git history. */
record Release(Path checkout, String classPath) {
    /** Programs that were written for this one must keep working. It moves on with each release. */
    static final String LAST = "fd2d672";

    /** The first to store version 1 of each format. It never changes: a new format version gets a constant of its own. */
    static final String FORMATS_V1 = "fd2d672";

    static Release of(String commit) throws IOException, InterruptedException {
        List<String> output =
                run(List.of("bash", "build-release", commit)).lines().toList();
        return new Release(Path.of("target", commit).toAbsolutePath(), output.get(output.size() - 1));
    }

    Path classes() {
        return checkout.resolve("camel-iceberg/target/classes");
    }

    /** Returns the output of a command that must succeed. */
    static String run(List<String> command) throws IOException, InterruptedException {
        Path log = Files.createTempFile(Path.of("target"), "release", ".log");
        Process process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            boolean succeeded = process.waitFor(10, TimeUnit.MINUTES) && process.exitValue() == 0;
            assertThat(succeeded).as(Files.readString(log)).isTrue();
            return Files.readString(log);
        } finally {
            process.destroyForcibly();
        }
    }
}
