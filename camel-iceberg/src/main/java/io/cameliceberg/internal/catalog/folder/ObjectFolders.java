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
        // It comes with its first file.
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

    /** Relative to the folder. Azure's listing gives no scheme and no container. */
    private Stream<String> paths(String folder) {
        String prefix = folder + "/";
        int root = prefix.indexOf('/', prefix.indexOf("://") + 3) + 1;
        return StreamSupport.stream(io.listPrefix(prefix).spliterator(), false)
                .map(file -> file.location().replaceFirst("^\\w+://[^/]*/", ""))
                .filter(key -> key.startsWith(prefix.substring(root)))
                .map(key -> key.substring(prefix.length() - root));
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

    /** A store that knows no conditions answers as if they held. Only a second write to one name shows that. */
    private void probeBeside(String location) {
        String folder = location.substring(0, location.lastIndexOf('/'));
        String probe = folder + "/" + UUID.randomUUID() + ".temp";
        putIfAbsent(probe, new byte[1]);
        checksConditions = !putIfAbsent(probe, new byte[1]);
        // A writer need not have the right to delete.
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
