package io.cameliceberg.internal.storage;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** Makes folders, and the names in them, outlast a power cut. */
public final class SyncedFolders {
    private static final boolean CAN_OPEN_FOLDERS =
            !System.getProperty("os.name", "").startsWith("Windows");

    private SyncedFolders() {}

    /** Synchronized, so that no thread commits a file in a folder that another has made but not yet synced. */
    public static synchronized void create(Path folder) throws IOException {
        Path parent = folder.getParent();
        if (parent == null || Files.isDirectory(folder)) {
            return;
        }
        create(parent);
        // Unlike createDirectory, this accepts a folder that another process has just made.
        Files.createDirectories(folder);
        sync(parent);
    }

    public static void sync(Path folder) throws IOException {
        if (CAN_OPEN_FOLDERS) {
            try (FileChannel channel = FileChannel.open(folder, StandardOpenOption.READ)) {
                channel.force(true);
            }
        }
    }
}
