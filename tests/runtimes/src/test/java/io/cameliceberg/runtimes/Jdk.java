package io.cameliceberg.runtimes;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Finds a JDK by its version. */
final class Jdk {
    private Jdk() {}

    static Path current() {
        return Path.of(System.getProperty("java.home"));
    }

    /** That of a variable such as {@code JAVA_HOME_25_X64}, or else one beside the running JDK. */
    static Path of(int version) throws IOException {
        List<Path> homes = new ArrayList<>(List.of(current()));
        System.getenv().forEach((name, value) -> {
            if (name.startsWith("JAVA_HOME_" + version)) {
                homes.add(Path.of(value));
            }
        });
        try (Stream<Path> siblings = Files.list(current().getParent())) {
            siblings.sorted().forEach(homes::add);
        }
        for (Path home : homes) {
            Path release = home.resolve("release");
            if (Files.isRegularFile(release) && Files.readString(release).contains("JAVA_VERSION=\"" + version)) {
                return home;
            }
        }
        throw new AssertionError("Install JDK " + version + ", and name its folder in JAVA_HOME_" + version);
    }
}
