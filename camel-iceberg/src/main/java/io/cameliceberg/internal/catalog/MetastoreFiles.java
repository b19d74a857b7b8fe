package io.cameliceberg.internal.catalog;

import io.cameliceberg.internal.storage.StoreFileIO;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.inmemory.InMemoryInputFile;
import org.apache.iceberg.io.CloseableGroup;
import org.apache.iceberg.io.DelegateFileIO;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.iceberg.io.SupportsPrefixOperations;
import org.jspecify.annotations.Nullable;

/**
 * The FileIO of a catalog that reads and writes metadata files itself. Such a catalog takes its FileIO as a class name,
 * and Glue makes one for each load, so the instances of this class all lead to the one FileIO of their catalog client.
 */
public final class MetastoreFiles implements DelegateFileIO {
    private static final long serialVersionUID = 1L;
    private static final String KEY = "camel-iceberg.file-io";
    private static final Map<String, FileIO> LENT = new ConcurrentHashMap<>();

    private transient @Nullable FileIO shared;

    public MetastoreFiles() {}

    /** Opens the FileIO that the properties ask for, and names this class in its place. */
    static void lend(CatalogOptions options, Map<String, String> properties, CloseableGroup resources) {
        String named = properties.get(CatalogProperties.FILE_IO_IMPL);
        FileIO io = named == null
                ? StoreFileIO.of(properties)
                : CatalogUtil.loadFileIO(named, Map.copyOf(properties), Connectors.hadoopConfiguration(options));
        String key = UUID.randomUUID().toString();
        LENT.put(key, io);
        resources.addCloseable(() -> {
            LENT.remove(key);
            io.close();
        });
        properties.put(CatalogProperties.FILE_IO_IMPL, MetastoreFiles.class.getName());
        properties.put(KEY, key);
    }

    static MetastoreFiles of(Map<String, String> properties) {
        MetastoreFiles files = new MetastoreFiles();
        files.initialize(properties);
        return files;
    }

    @Override
    public void initialize(Map<String, String> properties) {
        shared = LENT.get(properties.getOrDefault(KEY, ""));
    }

    @Override
    public InputFile newInputFile(String location) {
        InputFile file = io().newInputFile(location);
        return location.endsWith(".metadata.json") ? new MetadataFile(file) : file;
    }

    @Override
    public InputFile newInputFile(String location, long length) {
        return io().newInputFile(location, length);
    }

    @Override
    public OutputFile newOutputFile(String location) {
        return io().newOutputFile(location);
    }

    @Override
    public void deleteFile(String location) {
        io().deleteFile(location);
    }

    @Override
    public void deleteFiles(Iterable<String> locations) {
        if (io() instanceof DelegateFileIO bulk) {
            bulk.deleteFiles(locations);
        } else {
            locations.forEach(this::deleteFile);
        }
    }

    @Override
    public Iterable<FileInfo> listPrefix(String prefix) {
        return prefixes().listPrefix(prefix);
    }

    @Override
    public void deletePrefix(String prefix) {
        prefixes().deletePrefix(prefix);
    }

    @Override
    public Map<String, String> properties() {
        return Map.of();
    }

    private FileIO io() {
        return Objects.requireNonNull(shared, "The catalog client has been closed");
    }

    private SupportsPrefixOperations prefixes() {
        if (io() instanceof SupportsPrefixOperations prefixes) {
            return prefixes;
        }
        throw new UnsupportedOperationException(io().getClass().getName() + " cannot list files");
    }

    /** Iceberg tries to read a metadata file for a minute and a half, whatever the reason, unless it is not found. */
    private record MetadataFile(InputFile file) implements InputFile {
        @Override
        public SeekableInputStream newStream() {
            try (InputStream in = file.newStream()) {
                return new InMemoryInputFile(location(), in.readAllBytes()).newStream();
            } catch (IOException e) {
                throw unreadable(new UncheckedIOException(e));
            } catch (RuntimeException e) {
                throw e instanceof NotFoundException ? e : unreadable(e);
            }
        }

        private NotFoundException unreadable(RuntimeException cause) {
            return new NotFoundException(cause, "Cannot read %s", location());
        }

        @Override
        public long getLength() {
            return file.getLength();
        }

        @Override
        public String location() {
            return file.location();
        }

        @Override
        public boolean exists() {
            return file.exists();
        }
    }
}
