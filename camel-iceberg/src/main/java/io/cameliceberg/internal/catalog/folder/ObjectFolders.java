package io.cameliceberg.internal.catalog.folder;

import io.cameliceberg.internal.storage.StoreOutputFile;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.iceberg.io.SupportsPrefixOperations;
import org.apache.iceberg.util.Tasks;

/**
 * A warehouse in an object store, where a folder exists while it holds a file. The store's conditional write gives a
 * name to one writer alone, so any number of processes can commit.
 */
final class ObjectFolders implements Folders {
    private static final String BUCKET = "^\\w+://[^/]*/";

    private final SupportsPrefixOperations io;
    private volatile boolean checksConditions;

    ObjectFolders(SupportsPrefixOperations io) {
        this.io = io;
    }

    @Override
    public boolean exists(String folder) {
        return io.listPrefix(folder + "/").iterator().hasNext();
    }

    @Override
    public void create(String folder) {
        // A folder comes into being with its first file.
    }

    @Override
    public Set<String> subfolders(String folder) {
        return paths(folder)
                .filter(path -> path.indexOf('/') > 0)
                .map(path -> path.substring(0, path.indexOf('/')))
                .collect(Collectors.toCollection(TreeSet::new));
    }

    @Override
    public Set<String> files(String folder) {
        return paths(folder)
                .filter(path -> !path.isEmpty() && !path.contains("/"))
                .collect(Collectors.toCollection(TreeSet::new));
    }

    /** The paths of all files below the folder, relative to it. A user's {@code ADLSFileIO} lists them with no container. */
    private Stream<String> paths(String folder) {
        String prefix = (folder + "/").replaceFirst(BUCKET, "");
        return StreamSupport.stream(io.listPrefix(folder + "/").spliterator(), false)
                .map(file -> file.location().replaceFirst(BUCKET, ""))
                .filter(key -> key.startsWith(prefix))
                .map(key -> key.substring(prefix.length()));
    }

    @Override
    public boolean removeIfEmpty(String folder) {
        return !exists(folder);
    }

    @Override
    public boolean publish(String location, byte[] content) {
        if (!checksConditions) {
            probeBeside(location);
        }
        return putIfAbsent(location, content);
    }

    /** A store that ignores conditions reports success. Only a second write to the same name reveals that. */
    private void probeBeside(String location) {
        String folder = location.substring(0, location.lastIndexOf('/'));
        String probe = folder + "/" + UUID.randomUUID() + ".temp";
        putIfAbsent(probe, new byte[1]);
        checksConditions = !putIfAbsent(probe, new byte[1]);
        // The probe may stay, because a writer need not have the right to delete.
        Tasks.foreach(probe).suppressFailureWhenFinished().run(io::deleteFile);
        if (!checksConditions) {
            throw StoreOutputFile.noConditionalWrite(folder);
        }
    }

    private boolean putIfAbsent(String location, byte[] content) {
        if (io.newOutputFile(location) instanceof StoreOutputFile file) {
            return file.putIfAbsent(content);
        }
        throw StoreOutputFile.noConditionalWrite(location);
    }

    @Override
    public void replace(String location, byte[] content) {
        try (OutputStream out = io.newOutputFile(location).createOrOverwrite()) {
            out.write(content);
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot write " + location, e);
        }
    }
}
