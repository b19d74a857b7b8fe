package io.cameliceberg.internal.camel.source.file;

import io.cameliceberg.internal.camel.source.CamelReflection;
import io.cameliceberg.internal.commit.SourceFile.SourceFolder;
import io.cameliceberg.internal.event.Clock;
import java.io.File;
import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.time.Duration;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import org.apache.camel.Message;
import org.apache.camel.component.file.FileEndpoint;
import org.apache.camel.component.file.GenericFile;
import org.apache.camel.component.file.GenericFileConsumer;
import org.apache.camel.component.file.GenericFileEndpoint;
import org.apache.camel.component.file.GenericFileOperationFailedException;
import org.apache.camel.component.file.GenericFileOperations;
import org.apache.camel.support.DefaultMessage;
import org.jspecify.annotations.Nullable;

/**
 * The folder of a file consumer, on this machine or on a server. It tells whether a file exists, has changed or is
 * being written.
 */
final class PolledFolder<T> implements SourceFolder {
    /** A server's clock may be wrong, and FTP lists times in a zone that it does not name. */
    private static final Duration CLOCK_ERROR_OF_SERVER = Duration.ofDays(1);

    /** The size and modification time of a file. A file whose stamp is the same is taken to be unchanged. */
    record Stamp(long size, long modified) {}

    private final GenericFileConsumer<T> consumer;
    private final GenericFileEndpoint<T> endpoint;
    private final @Nullable Path localFolder;
    private final String id;
    private final Clock clock;

    /**
     * Whether the protocol can list a single file. Listing the whole folder for each file would take quadratic time.
     */
    private final boolean listsOneFile;

    private final boolean streams;
    private volatile String instance = "";
    private volatile @Nullable GenericFileOperations<T> operations;
    private volatile @Nullable Thread poller;
    private volatile @Nullable OpenWriters writers;

    PolledFolder(GenericFileConsumer<T> consumer, GenericFileEndpoint<T> endpoint, FileRoute route, Clock clock) {
        this.consumer = consumer;
        this.clock = clock;
        this.endpoint = endpoint;
        this.localFolder = endpoint instanceof FileEndpoint local
                ? local.getFile().toPath().toAbsolutePath().normalize()
                : null;
        this.id = route.folderId(localFolder == null ? endpoint.getEndpointBaseUri() : localFolder.toString());
        this.listsOneFile = isFtpOrSftp(endpoint);
        this.streams = Boolean.TRUE.equals(CamelReflection.option(endpoint, "streamDownload"));
    }

    static boolean isFtpOrSftp(GenericFileEndpoint<?> endpoint) {
        return endpoint.getScheme().matches("ftps?|(mina-)?sftp");
    }

    /** Called by the consumer's thread for each file, so the folder exists by now. */
    void onPoll(GenericFileOperations<T> connection) {
        boolean keepsUnfinishedFiles = endpoint.getPreMove() == null && endpoint.getMoveFailed() == null;
        if (operations == null && keepsUnfinishedFiles && !endpoint.isNoop()) {
            BasicFileAttributes local = localFolder == null ? null : attributes(localFolder);
            instance = Integer.toHexString((id + (local == null ? "" : local.fileKey())).hashCode());
        }
        operations = connection;
        poller = Thread.currentThread();
    }

    @Override
    public String id() {
        return id;
    }

    @Override
    public String instance() {
        return instance;
    }

    /** A server's connection belongs to the consumer's thread, and is busy while a download streams. */
    @Override
    public boolean canBeAsked() {
        return localFolder != null || (!streams && Thread.currentThread().equals(poller));
    }

    @Override
    public boolean lacks(String path) {
        try {
            return localFolder == null ? !operations().existsFile(path) : Files.notExists(Path.of(path));
        } catch (GenericFileOperationFailedException noAnswer) {
            return false;
        }
    }

    /** Whether the file is out of the folder, now that the consumer's strategy has finished with it. */
    boolean hasMovedOn(String path) {
        return endpoint.getProcessStrategy() == null ? movesFiles(endpoint) : lacks(path);
    }

    static boolean movesFiles(GenericFileEndpoint<?> endpoint) {
        // With no such option, only a local consumer moves its files: to .camel.
        return endpoint.getPreMove() != null
                || endpoint.isDelete()
                || endpoint.getMove() != null
                || (endpoint instanceof FileEndpoint && !endpoint.isNoop());
    }

    /** Looks at the machine's processes once, and keeps the answer until {@link #forgetWriters}. */
    boolean isOpenForWriting(String path) {
        if (localFolder == null) {
            return false;
        }
        OpenWriters known = Objects.requireNonNullElseGet(writers, () -> new OpenWriters(localFolder));
        writers = known;
        return known.include(Path.of(path));
    }

    void forgetWriters() {
        writers = null;
    }

    /**
     * For how long a file with that stamp has surely been unchanged. Negative if its modification time proves nothing.
     */
    long leastAgeMillis(Stamp stamp) {
        long age = stamp.modified() <= 0 ? -1 : clock.currentTimeMillis() - stamp.modified();
        return localFolder == null ? age - CLOCK_ERROR_OF_SERVER.toMillis() : age;
    }

    /**
     * The file's stamp now, or {@code last} if the file is gone or the server does not answer. Camel reports that
     * itself.
     */
    Stamp stamp(String path, Stamp last) {
        if (localFolder != null) {
            BasicFileAttributes file = attributes(Path.of(path));
            return file == null
                    ? last
                    : new Stamp(file.size(), file.lastModifiedTime().toMillis());
        }
        try {
            T[] entries = listsOneFile ? operations().listFiles(path) : null;
            return entries == null || entries.length != 1 ? last : stampOf(entries[0]);
        } catch (GenericFileOperationFailedException noAnswer) {
            return last;
        }
    }

    /** Each protocol has its own class for the entries of a listing, which only its consumer can read. */
    private Stamp stampOf(T entry) {
        GenericFile<T> file = new GenericFile<>();
        file.setFile(entry);
        try {
            Method update =
                    GenericFileConsumer.class.getDeclaredMethod("updateFileHeaders", GenericFile.class, Message.class);
            update.setAccessible(true);
            update.invoke(consumer, file, new DefaultMessage(endpoint.getCamelContext()));
        } catch (ReflectiveOperationException failure) {
            throw CamelReflection.unsupported(GenericFileConsumer.class, "updateFileHeaders", failure);
        }
        return new Stamp(file.getFileLength(), file.getLastModified());
    }

    private GenericFileOperations<T> operations() {
        return Objects.requireNonNull(operations);
    }

    private static @Nullable BasicFileAttributes attributes(Path path) {
        try {
            return Files.readAttributes(path, BasicFileAttributes.class);
        } catch (IOException gone) {
            return null;
        }
    }

    /**
     * The files of a folder that a process has open for writing, at one moment. Their writer may only have paused, as a
     * slow query does whose output is redirected to a file.
     *
     * <p>Linux shows them in {@code /proc}, for the processes of our user and container. Elsewhere none is seen.
     */
    private static final class OpenWriters {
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
}
