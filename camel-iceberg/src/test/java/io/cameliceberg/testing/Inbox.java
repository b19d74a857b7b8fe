package io.cameliceberg.testing;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.time.Instant;

/** Gives a file consumer files that were finished long ago, so that it does not wait for them to settle. */
public final class Inbox {
    /** The modification time of every such file. */
    public static final FileTime LONG_AGO = FileTime.from(Instant.parse("2020-01-01T00:00:00Z"));

    private Inbox() {}

    /** The file appears whole. Its folder is made if need be. */
    public static Path drop(Path file, byte[] content) throws IOException {
        Path draft = Files.write(Files.createDirectories(file.getParent()).resolve(".draft"), content);
        return Files.move(Files.setLastModifiedTime(draft, LONG_AGO), file, StandardCopyOption.ATOMIC_MOVE);
    }

    public static Path drop(Path file, String content) throws IOException {
        return drop(file, content.getBytes(StandardCharsets.UTF_8));
    }
}
