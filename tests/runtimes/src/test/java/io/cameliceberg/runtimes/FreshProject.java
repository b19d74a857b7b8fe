package io.cameliceberg.runtimes;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** A project made of the files that a page of the manual shows, and built and started by its commands. */
final class FreshProject {
    private static final Pattern BLOCK =
            Pattern.compile("(?ms)(?:^`([^`\\n]+)`\\n\\n)?^<!-- tested by \\w+ -->\\n```(\\w+)\\n(.*?)^```");

    /** By their paths. A test may change them before the build. */
    final Map<String, String> files = new LinkedHashMap<>();

    /** The other blocks, by their language. */
    final Map<String, String> snippets = new LinkedHashMap<>();

    private final Path folder;

    FreshProject(String page, Path folder) throws IOException {
        this.folder = folder;
        String text = Files.readString(Path.of("../../src-docs", page)).replace("\r", "");
        for (MatchResult block : BLOCK.matcher(text).results().toList()) {
            if (block.group(1) == null) {
                snippets.put(block.group(2), block.group(3));
            } else {
                files.put(block.group(1), block.group(3));
            }
        }
    }

    FreshProject replaceInPom(String text, String replacement) {
        assertThat(files.get("pom.xml")).contains(text);
        files.compute("pom.xml", (name, pom) -> pom.replaceFirst(Pattern.quote(text), replacement));
        return this;
    }

    FreshProject build() throws IOException, InterruptedException {
        for (Map.Entry<String, String> file : files.entrySet()) {
            Path path = folder.resolve(file.getKey());
            Files.createDirectories(path.getParent());
            Files.writeString(path, file.getValue());
        }
        String options =
                "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Dmaven.repo.local=" + System.getProperty("maven.repo.local");
        try (Command maven = new Command(commands().get(0), folder, Jdk.current(), Map.of("MAVEN_OPTS", options))) {
            maven.awaitSuccess();
        }
        return this;
    }

    /** Runs it in another folder, so that one build serves several runs. */
    Application start(Path workFolder, Path jdk, Map<String, String> variables) throws IOException {
        String line = commands().get(1).replace("target/", folder + "/target/");
        return new Application(new Command(line, workFolder, jdk, variables), workFolder);
    }

    private List<String> commands() {
        List<String> commands = snippets.get("sh").lines().toList();
        assertThat(commands).as("a command that builds, and one that starts").hasSize(2);
        return commands;
    }
}
