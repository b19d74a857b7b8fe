package io.cameliceberg.internal.camel.source.file;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;

/**
 * The files of a folder that a process has open for writing, at one moment. Their writer may only have paused, as a
 * slow query does whose output is redirected to a file.
 *
 * <p>Linux shows them in {@code /proc}, for the processes of our user and container. Elsewhere none is seen.
 */
final class OpenWriters {
    private static final File PROCESSES = new File("/proc");

    private final Set<Path> files = new HashSet<>();

    OpenWriters(Path folder) {
        Path real = realPath(folder);
        for (File process : children(PROCESSES)) {
            if (Character.isDigit(process.getName().charAt(0))) {
                for (File descriptor : children(new File(process, "fd"))) {
                    addIfWritten(descriptor.toPath(), real);
                }
            }
        }
    }

    boolean include(Path file) {
        return !files.isEmpty() && files.contains(realPath(file));
    }

    /** A descriptor is a link to its file, and the link's permissions say how the file was opened. */
    private void addIfWritten(Path descriptor, Path folder) {
        try {
            Path file = Files.readSymbolicLink(descriptor);
            if (file.startsWith(folder)
                    && Files.getPosixFilePermissions(descriptor, LinkOption.NOFOLLOW_LINKS)
                            .contains(PosixFilePermission.OWNER_WRITE)) {
                files.add(file);
            }
        } catch (IOException closedMeanwhile) {
            // Then it has no writer.
        }
    }

    private static File[] children(File folder) {
        return Objects.requireNonNullElse(folder.listFiles(), new File[0]);
    }

    private static Path realPath(Path path) {
        try {
            return path.toRealPath();
        } catch (IOException gone) {
            return path;
        }
    }
}
