package io.cameliceberg.internal.storage;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import java.io.BufferedOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.BulkDeletionFailureException;
import org.apache.iceberg.io.DelegateFileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;
import org.apache.iceberg.io.SeekableInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Local files. Closing a stream syncs its file and its folders, so a commit never names a file that a power cut could
 * take away. A prefix is always a folder.
 *
 * <p>Iceberg reaches local files only through {@code HadoopFileIO}, which syncs nothing, and needs all of Hadoop's
 * libraries, so {@code EmbeddedContractTest} fails on it.
 */
public final class LocalFileIO implements DelegateFileIO {
    private static final long serialVersionUID = 1L;
    private static final boolean CAN_SYNC_FOLDERS =
            !System.getProperty("os.name", "").startsWith("Windows");

    /** A scheme has at least two letters, because a single one is a Windows drive. */
    private static final Pattern SCHEME = Pattern.compile("([A-Za-z][A-Za-z0-9+.-]+):");

    private static final Pattern FILE_SCHEME = Pattern.compile("(?i)file:(//(localhost)?(?=/))?(/(?=[a-z]:[/\\\\]))?");

    public LocalFileIO() {}

    public static boolean hasScheme(String location) {
        return SCHEME.matcher(location).lookingAt();
    }

    public static boolean hasFileScheme(String location) {
        return FILE_SCHEME.matcher(location).lookingAt();
    }

    public static boolean isLocal(String location) {
        return hasFileScheme(location) || !hasScheme(location);
    }

    /** As in Hadoop, nothing is percent-decoded: {@code %} is a plain character. */
    public static Path toPath(String location) {
        Matcher file = FILE_SCHEME.matcher(location);
        if (file.lookingAt()) {
            String path = location.substring(file.end());
            if (path.isEmpty() || (path.startsWith("//") && file.group(1) == null)) {
                throw new InvalidPathException(
                        location, "a file: location needs a path and no host, as in file:///lake");
            }
            return Path.of(path);
        }
        Matcher scheme = SCHEME.matcher(location);
        if (scheme.lookingAt() && location.matches("(?is)(s3[an]?|gs|abfss?|wasbs?):(?!//).*")) {
            throw new IcebergException(
                    ErrorCode.INVALID_OPTION,
                    "Cannot use " + location + ": write " + scheme.group() + "// before the bucket.");
        }
        if (scheme.lookingAt()) {
            throw new IcebergException(
                    ErrorCode.MISSING_DEPENDENCY,
                    "Cannot use " + location + ": there is no FileIO for " + scheme.group()
                            + " locations. Use s3:, gs:, abfss: or file:, or add a FileIO for it and name that"
                            + " in catalogProperty.io-impl.");
        }
        return Path.of(location);
    }

    /**
     * Creates a folder and its parents, so that they outlast a power cut. The lock keeps a thread from committing a
     * file in a folder that another thread has created but not yet synced.
     */
    public static synchronized void createFolders(Path folder) throws IOException {
        Path parent = folder.getParent();
        if (parent == null || Files.isDirectory(folder)) {
            return;
        }
        createFolders(parent);
        // Unlike createDirectory, this accepts a folder that another process has just made.
        Files.createDirectories(folder);
        syncFolder(parent);
    }

    /** Makes the names in a folder outlast a power cut. */
    public static void syncFolder(Path folder) throws IOException {
        if (CAN_SYNC_FOLDERS) {
            try (FileChannel channel = FileChannel.open(folder, StandardOpenOption.READ)) {
                channel.force(true);
            }
        }
    }

    @Override
    public InputFile newInputFile(String location) {
        return new LocalFile(location, toPath(location));
    }

    @Override
    public OutputFile newOutputFile(String location) {
        return new LocalFile(location, toPath(location));
    }

    @Override
    public void deleteFile(String location) {
        try {
            Files.deleteIfExists(toPath(location));
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot delete " + location, e);
        }
    }

    @Override
    public void deleteFiles(Iterable<String> locations) {
        int failures = 0;
        for (String location : locations) {
            try {
                deleteFile(location);
            } catch (UncheckedIOException e) {
                failures++;
            }
        }
        if (failures > 0) {
            throw new BulkDeletionFailureException(failures);
        }
    }

    @Override
    public Iterable<FileInfo> listPrefix(String prefix) {
        Path root = toPath(prefix);
        String folder = prefix.endsWith("/") ? prefix : prefix + "/";
        List<FileInfo> files = new ArrayList<>();
        walk(root, (path, attributes) -> {
            if (attributes != null) {
                String name = root.relativize(path)
                        .toString()
                        .replace(root.getFileSystem().getSeparator(), "/");
                files.add(new FileInfo(
                        name.isEmpty() ? prefix : folder + name,
                        attributes.size(),
                        attributes.lastModifiedTime().toMillis()));
            }
        });
        return files;
    }

    @Override
    public void deletePrefix(String prefix) {
        walk(toPath(prefix), (path, attributes) -> Files.deleteIfExists(path));
    }

    @Override
    public Map<String, String> properties() {
        return Map.of();
    }

    private interface Visitor {
        /** @param attributes null for a folder, which is visited after its content */
        void visit(Path path, @Nullable BasicFileAttributes attributes) throws IOException;
    }

    /** Unlike {@code Files.walk}, it skips a file that has vanished, because other writers delete files at any time. */
    private static void walk(Path root, Visitor visitor) {
        try {
            Files.walkFileTree(root, new SimpleFileVisitor<>() {
                @Override
                public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) throws IOException {
                    visitor.visit(file, attributes);
                    return FileVisitResult.CONTINUE;
                }

                @Override
                public FileVisitResult postVisitDirectory(Path folder, @Nullable IOException failure)
                        throws IOException {
                    super.postVisitDirectory(folder, failure);
                    visitor.visit(folder, null);
                    return FileVisitResult.CONTINUE;
                }

                @Override
                public FileVisitResult visitFileFailed(Path file, IOException failure) throws IOException {
                    return failure instanceof NoSuchFileException
                            ? FileVisitResult.CONTINUE
                            : super.visitFileFailed(file, failure);
                }
            });
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot walk " + root, e);
        }
    }

    /** @param location as the table spells it, which Iceberg's own local files would turn into a plain path */
    private record LocalFile(String location, Path path) implements InputFile, OutputFile {
        @Override
        public long getLength() {
            try {
                return Files.size(path);
            } catch (NoSuchFileException e) {
                throw new NotFoundException(e, "File does not exist: %s", location);
            } catch (IOException e) {
                throw new UncheckedIOException("Cannot read " + location, e);
            }
        }

        @Override
        public SeekableInputStream newStream() {
            return org.apache.iceberg.Files.localInput(path.toFile()).newStream();
        }

        @Override
        public boolean exists() {
            return Files.exists(path);
        }

        @Override
        public PositionOutputStream create() {
            return open(false);
        }

        @Override
        public PositionOutputStream createOrOverwrite() {
            return open(true);
        }

        @Override
        public InputFile toInputFile() {
            return this;
        }

        @Override
        public String toString() {
            return location;
        }

        private PositionOutputStream open(boolean overwrite) {
            Path folder = Objects.requireNonNull(path.toAbsolutePath().getParent());
            try {
                createFolders(folder);
                try {
                    // Unlike FileOutputStream, this tells a missing permission from other failures.
                    Files.createFile(path);
                } catch (FileAlreadyExistsException e) {
                    if (!overwrite) {
                        throw new AlreadyExistsException(e, "File already exists: %s", location);
                    }
                }
                return new SyncOnClose(new FileOutputStream(path.toFile()), folder);
            } catch (IOException e) {
                throw new UncheckedIOException("Cannot create " + location, e);
            }
        }
    }

    private static final class SyncOnClose extends PositionOutputStream {
        private final FileOutputStream file;
        private final OutputStream buffer;
        private final Path folder;
        private long position;
        private boolean closed;

        SyncOnClose(FileOutputStream file, Path folder) {
            this.file = file;
            this.buffer = new BufferedOutputStream(file);
            this.folder = folder;
        }

        @Override
        public long getPos() {
            return position;
        }

        @Override
        public void write(int value) throws IOException {
            buffer.write(value);
            position++;
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            buffer.write(bytes, offset, length);
            position += length;
        }

        @Override
        public void flush() throws IOException {
            buffer.flush();
        }

        @Override
        public void close() throws IOException {
            if (closed) {
                return;
            }
            closed = true;
            try (file) {
                buffer.flush();
                file.getFD().sync();
            }
            syncFolder(folder);
        }
    }
}
