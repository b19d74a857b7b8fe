package io.cameliceberg.internal.catalog.folder;

import io.cameliceberg.internal.storage.LocalFileIO;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A warehouse on a local disk. A commit is a hard link, which fails if its name is taken, so any number of processes can commit. */
final class LocalFolders implements Folders {
    private final LocalFileIO io = new LocalFileIO();

    @Override
    public boolean exists(String folder) {
        return Files.isDirectory(LocalFileIO.toPath(folder));
    }

    @Override
    public void create(String folder) {
        try {
            LocalFileIO.createFolders(LocalFileIO.toPath(folder));
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot create " + folder, e);
        }
    }

    @Override
    public Set<String> subfolders(String folder) {
        return entries(folder, true);
    }

    @Override
    public Set<String> files(String folder) {
        return entries(folder, false);
    }

    private static Set<String> entries(String folder, boolean folders) {
        try (Stream<Path> entries = Files.list(LocalFileIO.toPath(folder))) {
            return entries.filter(entry -> Files.isDirectory(entry) == folders)
                    .map(entry -> entry.getFileName().toString())
                    .collect(Collectors.toCollection(TreeSet::new));
        } catch (NoSuchFileException | NotDirectoryException e) {
            return Set.of();
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot list " + folder, e);
        }
    }

    @Override
    public boolean removeIfEmpty(String folder) {
        Path path = LocalFileIO.toPath(folder);
        if (!Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
            return !Files.exists(path);
        }
        subfolders(folder).forEach(name -> removeIfEmpty(folder + "/" + name));
        try {
            Files.deleteIfExists(path);
            return true;
        } catch (DirectoryNotEmptyException e) {
            return false;
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot delete " + folder, e);
        }
    }

    @Override
    public boolean publish(String location, byte[] content) {
        Path target = LocalFileIO.toPath(location).toAbsolutePath();
        Path temp = tempFileBeside(target);
        try {
            try (OutputStream out = io.newOutputFile(temp.toString()).create()) {
                out.write(content);
            }
            Files.createLink(target, temp);
            LocalFileIO.syncFolder(Objects.requireNonNull(target.getParent()));
            return true;
        } catch (FileAlreadyExistsException e) {
            return false;
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot write and link " + location, e);
        } finally {
            io.deleteFile(temp.toString());
        }
    }

    @Override
    public void replace(String location, byte[] content) {
        Path target = LocalFileIO.toPath(location);
        try {
            Path temp = Files.write(tempFileBeside(target), content);
            // Hadoop would check the new content against the checksum file that it wrote for the old.
            Files.deleteIfExists(target.resolveSibling("." + target.getFileName() + ".crc"));
            Files.move(temp, target, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot write " + location, e);
        }
    }

    private static Path tempFileBeside(Path target) {
        return target.resolveSibling(UUID.randomUUID() + ".temp");
    }
}
