package io.cameliceberg.internal.camel.source.file;

import io.cameliceberg.internal.camel.source.CamelReflection;
import io.cameliceberg.internal.camel.source.HeldCompletions;
import io.cameliceberg.internal.commit.SourceFile.SourceFolder;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.apache.camel.Ordered;
import org.apache.camel.Route;
import org.apache.camel.spi.CamelInternalProcessorAdvice;
import org.apache.camel.spi.InternalProcessor;
import org.apache.camel.spi.Synchronization;
import org.apache.camel.spi.UnitOfWork;
import org.apache.camel.support.UnitOfWorkHelper;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.NoSuchKeyException;

/**
 * Does for an {@code aws2-s3} consumer what {@link FolderGuard} does for a folder. An object appears whole, so it is
 * consumed at once; but one that is overwritten during its exchange must not be deleted.
 *
 * <p>The endpoint is called by reflection, since camel-aws2-s3 would bring its own version of the SDK into our build.
 */
final class BucketGuard implements CamelInternalProcessorAdvice<Object>, Ordered, SourceFolder {
    private static final Logger LOG = LoggerFactory.getLogger(BucketGuard.class);

    /** What {@link #tagOf} returns for an object that does not exist. */
    private static final String ABSENT = "";

    private final FileRoute route;
    private final Endpoint endpoint;
    private final String bucket;
    private final boolean deletes;
    /** The keys of objects that were overwritten during their exchange. */
    private final Set<String> leftOver = ConcurrentHashMap.newKeySet();

    private BucketGuard(Endpoint endpoint, FileRoute route) {
        this.route = route;
        this.endpoint = endpoint;
        this.bucket = String.valueOf(
                CamelReflection.call(CamelReflection.call(endpoint, "getConfiguration"), "getBucketName"));
        this.deletes = Boolean.TRUE.equals(CamelReflection.option(endpoint, "deleteAfterRead"));
    }

    static void install(Route route, FileRoute fileRoute) {
        BucketDownloads.install(route.getEndpoint(), fileRoute);
        if (route.getProcessor() instanceof InternalProcessor processor
                && processor.getAdvice(BucketGuard.class) == null) {
            processor.addAdvice(new BucketGuard(route.getEndpoint(), fileRoute));
        }
    }

    /** Ahead of stream caching, which would copy a download that is on disk already. */
    @Override
    public int getOrder() {
        return Integer.MIN_VALUE;
    }

    @Override
    public @Nullable Object before(Exchange exchange) {
        Message object = exchange.getIn();
        String key = object.getHeader("CamelAwsS3Key", String.class);
        String tag = object.getHeader("CamelAwsS3ETag", String.class);
        UnitOfWork unitOfWork = Objects.requireNonNull(exchange.getUnitOfWork());
        if (key == null || tag == null) {
            BucketDownloads.attach(exchange);
            return null;
        }
        // Taken before the download adds its own completion, which must run last.
        List<Synchronization> completions =
                deletes ? HeldCompletions.takeFrom(unitOfWork, exchange, any -> true) : List.of();
        BucketDownloads.attach(exchange);
        Object content = object.getBody();
        ConsumedFile.Facts facts = new ConsumedFile.Facts(
                key,
                Objects.requireNonNullElse(object.getHeader("CamelAwsS3ContentLength", Long.class), 0L),
                Objects.requireNonNullElse(object.getHeader(Exchange.MESSAGE_TIMESTAMP, Long.class), 0L),
                () -> content,
                tag,
                null,
                leftOver.contains(key));
        // A download shows one version of the object, whatever is put meanwhile.
        ConsumedFile file = new ConsumedFile(route, this, facts, () -> false, exchange);
        exchange.setProperty(ConsumedFile.PROPERTY, file);
        if (deletes) {
            unitOfWork.addSynchronization(new Deletion(file, tag, completions));
        }
        return null;
    }

    @Override
    public void after(Exchange exchange, @Nullable Object nothing) {}

    /**
     * Wraps the consumer's own completions, which delete the object, and skips the deletion if the object has changed.
     */
    private final class Deletion implements Synchronization {
        private final ConsumedFile file;
        private final String tag;
        private final List<Synchronization> completions;

        Deletion(ConsumedFile file, String tag, List<Synchronization> completions) {
            this.file = file;
            this.tag = tag;
            this.completions = completions;
        }

        @Override
        public void onComplete(Exchange exchange) {
            String key = file.name();
            String now = route.writes() ? tagOf(key) : null;
            if (now != null && !now.equals(tag) && !now.equals(ABSENT)) {
                LOG.info("{} has changed since it was taken. A later poll takes it again.", key);
                leftOver.add(key);
                // Told of a failure, the consumer releases the object without deleting it.
                completions.forEach(completion -> completion.onFailure(exchange));
                return;
            }
            UnitOfWorkHelper.doneSynchronizations(exchange, completions);
            leftOver.remove(key);
            // The consumer only logs a deletion that fails, so ask the store whether the object is gone.
            if (file.hasRows() && lacks(key)) {
                route.fileMoved(file);
            }
        }

        @Override
        public void onFailure(Exchange exchange) {
            UnitOfWorkHelper.doneSynchronizations(exchange, completions);
        }
    }

    @Override
    public String id() {
        return route.folderId("s3://" + bucket);
    }

    @Override
    public String instance() {
        return deletes ? Integer.toHexString((id() + option("uriEndpointOverride")).hashCode()) : "";
    }

    @Override
    public boolean canBeAsked() {
        return true;
    }

    @Override
    public boolean lacks(String key) {
        return ABSENT.equals(tagOf(key));
    }

    /** The object's ETag now; null if the store does not answer. */
    private @Nullable String tagOf(String key) {
        boolean hasOwnKey = Boolean.TRUE.equals(CamelReflection.option(endpoint, "useCustomerKey"));
        try {
            return ((S3Client) CamelReflection.call(endpoint, "getS3Client"))
                    .headObject(request -> request.bucket(bucket)
                            .key(key)
                            .sseCustomerKey(hasOwnKey ? option("customerKeyId") : null)
                            .sseCustomerKeyMD5(hasOwnKey ? option("customerKeyMD5") : null)
                            .sseCustomerAlgorithm(hasOwnKey ? option("customerAlgorithm") : null))
                    .eTag();
        } catch (NoSuchKeyException absent) {
            return ABSENT;
        } catch (SdkException failure) {
            LOG.debug("Cannot look at {}", key, failure);
            return null;
        }
    }

    private @Nullable String option(String name) {
        return CamelReflection.option(endpoint, name) instanceof String text ? text : null;
    }
}
