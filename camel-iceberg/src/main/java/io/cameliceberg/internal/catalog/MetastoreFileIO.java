package io.cameliceberg.internal.catalog;

import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.inmemory.InMemoryInputFile;
import org.apache.iceberg.io.DelegateFileIO;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.iceberg.io.SupportsPrefixOperations;
import org.jspecify.annotations.Nullable;

/**
 * The FileIO of a catalog that reads and writes metadata files in this process: every kind but REST. It forwards to
 * the catalog client's one FileIO, and does two things besides.
 *
 * <ul>
 *   <li>Iceberg retries the read of a metadata file for a minute and a half, whatever the failure, unless the file is
 *       not found. So every such failure is reported as "not found", with the real one as its cause
 *       ({@code CatalogClientTest.readsAMetadataFileOnceAndThenFails}).
 *   <li>The Glue and Hive catalogs take no FileIO but a class name. They are given this class's, and the instance that
 *       they make is then connected by {@link #serve}.
 * </ul>
 */
public final class MetastoreFileIO implements DelegateFileIO {
    private static final long serialVersionUID = 1L;

    private transient volatile @Nullable FileIO delegate;

    /** For Iceberg's reflection. */
    public MetastoreFileIO() {}

    MetastoreFileIO(FileIO delegate) {
        this.delegate = delegate;
    }

    /** Returns a copy of the properties that has this class as {@code io-impl}. */
    static Map<String, String> nameIn(Map<String, String> properties) {
        Map<String, String> named = new HashMap<>(properties);
        named.put(CatalogProperties.FILE_IO_IMPL, MetastoreFileIO.class.getName());
        return named;
    }

    /** Has the instance that a catalog made for these operations forward to the same FileIO as this one. */
    TableOperations serve(TableOperations operations) {
        ((MetastoreFileIO) operations.io()).delegate = delegate;
        return operations;
    }

    @Override
    public InputFile newInputFile(String location) {
        return location.endsWith(".metadata.json") ? new MetadataFile(io(), location) : io().newInputFile(location);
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
        return prefixOperations().listPrefix(prefix);
    }

    @Override
    public void deletePrefix(String prefix) {
        prefixOperations().deletePrefix(prefix);
    }

    @Override
    public Map<String, String> properties() {
        return Map.of();
    }

    private FileIO io() {
        return Objects.requireNonNull(delegate, "The FileIO has not been connected to its catalog client");
    }

    private SupportsPrefixOperations prefixOperations() {
        if (io() instanceof SupportsPrefixOperations prefixes) {
            return prefixes;
        }
        throw new UnsupportedOperationException(io().getClass().getName() + " cannot list files");
    }

    private record MetadataFile(FileIO io, String location) implements InputFile {
        @Override
        public SeekableInputStream newStream() {
            try (InputStream in = io.newInputFile(location).newStream()) {
                return new InMemoryInputFile(location, in.readAllBytes()).newStream();
            } catch (NotFoundException e) {
                throw e;
            } catch (IOException | RuntimeException e) {
                throw new NotFoundException(e, "Cannot read %s", location);
            }
        }

        @Override
        public long getLength() {
            return io.newInputFile(location).getLength();
        }

        @Override
        public boolean exists() {
            return io.newInputFile(location).exists();
        }
    }
}
