package io.cameliceberg.internal.storage;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.storage.LibraryFailure.Diagnosis;
import io.cameliceberg.internal.storage.StoreFileIO.TableConfig;
import java.io.IOException;
import java.security.cert.CertificateException;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.StreamSupport;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.BulkDeletionFailureException;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.iceberg.rest.RESTClient;
import org.jspecify.annotations.Nullable;

/**
 * An {@link ObjectStore} with one set of credentials. Every request goes through {@link #call}, which turns the SDK's
 * failure into an error that names the location and the cure.
 */
final class StoreClient {
    @FunctionalInterface
    interface Call<T> {
        T call() throws IOException;
    }

    @FunctionalInterface
    interface Request {
        void send() throws IOException;
    }

    final ObjectStore store;
    final FileIOFactory factory;
    private final Cloud cloud;
    private final String firstLocation;
    private final @Nullable CredentialCache<TableConfig> vended;
    private volatile TableConfig lastUsed;

    /**
     * @param firstLocation any location that the credentials are for
     * @param vended null unless the catalog has vended the credentials
     */
    StoreClient(
            Cloud cloud,
            String firstLocation,
            FileIOFactory factory,
            TableConfig config,
            @Nullable CredentialCache<TableConfig> vended,
            @Nullable Supplier<RESTClient> restCatalog) {
        this.cloud = cloud;
        this.firstLocation = firstLocation;
        this.factory = factory;
        this.lastUsed = config;
        this.vended = vended;
        try {
            this.store = switch (cloud) {
                case S3 -> new S3Store(this::freshProperties, restCatalog);
                case GCS -> new GcsStore(this::freshProperties);
                case AZURE -> new AzureStore(this::freshProperties);
            };
        } catch (RuntimeException | LinkageError e) {
            Diagnosis badOption =
                    new Diagnosis(ErrorCode.INVALID_OPTION, "Check the storage options and catalogProperty.*.");
            throw explain("use", firstLocation, e, cause -> badOption);
        }
    }

    /** The stores call this for the credentials of each request. It may load the table again. */
    private Map<String, String> freshProperties() {
        if (vended != null) {
            lastUsed = vended.get();
        }
        return properties();
    }

    Map<String, String> properties() {
        return lastUsed.propertiesFor(cloud, firstLocation, factory.userProperties);
    }

    /** @param verb for the message, as in "Cannot read" */
    <T> T call(String verb, String location, Call<T> call) {
        try {
            return call.call();
        } catch (NotFoundException | BulkDeletionFailureException e) {
            throw e;
        } catch (IOException | RuntimeException | LinkageError e) {
            IcebergException failure = explain(verb, location, e, store::diagnose);
            if (vended != null && failure.code() == ErrorCode.ACCESS_DENIED) {
                vended.invalidate(lastUsed);
                if (lastUsed.expiryMillis().orElse(Long.MAX_VALUE) <= factory.clock.currentTimeMillis()) {
                    throw new IcebergException(
                            ErrorCode.STORAGE_UNAVAILABLE,
                            "Cannot " + verb + " " + location
                                    + ": the credentials that the catalog vended have expired."
                                    + " Send it again. If it persists, check the clocks and how long the catalog lets them live.",
                            failure.getCause());
                }
            }
            throw failure;
        }
    }

    void run(String verb, String location, Request request) {
        call(verb, location, () -> {
            request.send();
            return true;
        });
    }

    private IcebergException explain(
            String verb, String location, Throwable thrown, Function<Throwable, @Nullable Diagnosis> diagnoseCause) {
        LibraryFailure failure = new LibraryFailure(thrown, new Secrets(properties(), List.of()));
        return failure.find(IcebergException.class)
                .orElseGet(() -> failure.toException(
                        "Cannot " + verb + " " + location + ": ", diagnose(failure, diagnoseCause)));
    }

    private Diagnosis diagnose(LibraryFailure failure, Function<Throwable, @Nullable Diagnosis> diagnoseCause) {
        if (failure.has(LinkageError.class)) {
            return new Diagnosis(ErrorCode.MISSING_DEPENDENCY, "Add " + cloud.artifacts + ".");
        }
        if (failure.has(CertificateException.class)) {
            return new Diagnosis(
                    ErrorCode.INVALID_OPTION,
                    "The store's certificate is not trusted. Add its authority to the JVM's trust store"
                            + " (javax.net.ssl.trustStore), or check " + cloud.endpointOption + ".");
        }
        if (failure.isServerWithoutTls()) {
            return new Diagnosis(
                    ErrorCode.INVALID_OPTION,
                    "The store does not speak TLS on this port. Check " + cloud.endpointOption + ".");
        }
        return failure.causes()
                .map(diagnoseCause)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(new Diagnosis(
                        ErrorCode.STORAGE_UNAVAILABLE,
                        "Check that the store is up, and " + cloud.endpointOption + " if it is set."));
    }

    void delete(String location) {
        run("delete", location, () -> store.delete(location));
    }

    /** Leaves out the empty objects that some tools make to stand for folders. */
    Iterator<FileInfo> list(String folder) {
        Iterator<FileInfo> files = call(
                "list",
                folder,
                () -> StreamSupport.stream(store.list(folder).spliterator(), false)
                        .filter(file -> !file.location().endsWith("/"))
                        .iterator());
        return new Iterator<>() {
            @Override
            public boolean hasNext() {
                return call("list", folder, files::hasNext);
            }

            @Override
            public FileInfo next() {
                return call("list", folder, files::next);
            }
        };
    }

    /** @param length zero if it is not known */
    InputFile newInputFile(String location, long length) {
        InputFile file = call("read", location, () -> store.newInputFile(location, length));
        return new InputFile() {
            @Override
            public long getLength() {
                // This costs no second request, because the file keeps the answer to the first.
                if (length <= 0 && !exists()) {
                    throw new NotFoundException("File does not exist: %s", location);
                }
                return call("read", location, file::getLength);
            }

            @Override
            public boolean exists() {
                return call("read", location, file::exists);
            }

            @Override
            public SeekableInputStream newStream() {
                return withCodedFailures(location, call("read", location, file::newStream));
            }

            @Override
            public String location() {
                return location;
            }

            @Override
            public String toString() {
                return location;
            }
        };
    }

    private SeekableInputStream withCodedFailures(String location, SeekableInputStream stream) {
        return new SeekableInputStream() {
            @Override
            public long getPos() throws IOException {
                return stream.getPos();
            }

            @Override
            public void seek(long position) {
                run("read", location, () -> stream.seek(position));
            }

            @Override
            public int read() {
                return call("read", location, stream::read);
            }

            @Override
            public int read(byte[] bytes, int from, int length) {
                return length == 0 ? 0 : call("read", location, () -> stream.read(bytes, from, length));
            }

            @Override
            public void close() {
                run("read", location, stream::close);
            }
        };
    }
}
