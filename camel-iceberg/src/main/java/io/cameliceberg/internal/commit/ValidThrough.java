package io.cameliceberg.internal.commit;

import static org.apache.iceberg.SnapshotRef.MAIN_BRANCH;

import io.cameliceberg.internal.table.Ancestry;
import java.math.BigInteger;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * The time before which all Kafka records have landed in a branch. Each snapshot of ours has it in its summary.
 *
 * <p>Several consumer groups may write to one table, and none can speak for another. So each <em>source</em>, which is a
 * group with one of its topics, has a table property, and the slowest source decides:
 *
 * <pre>
 * camel-iceberg.valid-through.v1.BRANCH.SOURCE = ARRIVED_BEFORE,NEWEST,SNAPSHOT_ID,SEQUENCE_NUMBER
 * </pre>
 *
 * The times are those of {@link Progress}, and the snapshot is the one that stored them. A value of another form is
 * ignored, which lets a user retire a source. Tables outlive releases, so a change of format needs a new version.
 */
public final class ValidThrough {
    /** Its name in a snapshot's summary. */
    public static final String KEY = "validThrough";

    public static final String PREFIX = "camel-iceberg.valid-through.v1.";

    private static final Pattern VALUE = Pattern.compile("(\\d{1,15}),(\\d{1,15}),(-?\\d{1,19}),(\\d{1,18})");

    /**
     * How far one source has landed, in milliseconds since the epoch. Either time is 0 while it is not known.
     *
     * @param arrivedBefore every record that was sent before this time of day has landed
     * @param newest the latest timestamp among the records that are known to have landed. It keeps the value behind a
     *     producer that sends old timestamps, as a mirror that lags does
     */
    public record Progress(long arrivedBefore, long newest) {
        public static final Progress NONE = new Progress(0, 0);

        public Progress max(Progress other) {
            return new Progress(Math.max(arrivedBefore, other.arrivedBefore), Math.max(newest, other.newest));
        }

        /** The value of a table that has no other source. */
        public long time() {
            return Math.min(arrivedBefore, newest);
        }
    }

    /** Tells a commit how far the sources will have landed with it. It does no I/O. */
    @FunctionalInterface
    public interface Reporter {
        Reporter NONE = (table, appends) -> Map.of();

        /**
         * @param table as it is before the commit
         * @param appends those of the commit, less duplicates and fenced ones
         * @return by the name of the source
         */
        Map<String, Progress> report(TableMetadata table, List<Append> appends);
    }

    private ValidThrough() {}

    /** What the branch has stored, by the name of the source. A source whose snapshot was rolled back has no progress. */
    public static Map<String, Progress> sources(TableMetadata table, String branch) {
        String prefix = property(branch, "");
        Map<String, Progress> sources = new HashMap<>();
        table.properties().forEach((name, text) -> {
            Matcher value = name.startsWith(prefix) ? VALUE.matcher(text) : null;
            if (value != null && value.matches()) {
                long snapshotId = new BigInteger(value.group(3)).longValue();
                Ancestry ancestry = Ancestry.of(table, branch, snapshotId, Long.parseLong(value.group(4)));
                Progress stored = new Progress(Long.parseLong(value.group(1)), Long.parseLong(value.group(2)));
                sources.put(name.substring(prefix.length()), ancestry == Ancestry.ROLLED_BACK ? Progress.NONE : stored);
            }
        });
        return sources;
    }

    /** As an ISO 8601 instant, or null if it is not known. An idle source's last record does not hold it back. */
    static @Nullable String of(Collection<Progress> sources) {
        long time = Math.min(
                sources.stream().mapToLong(Progress::arrivedBefore).min().orElse(0),
                sources.stream().mapToLong(Progress::newest).max().orElse(0));
        return time == 0 ? null : Instant.ofEpochMilli(time).toString();
    }

    /** The head of a branch has the value of the properties, since another engine's snapshot has none in its summary. */
    public static @Nullable String of(TableMetadata table, Snapshot snapshot) {
        String stored = Stream.concat(Stream.of(MAIN_BRANCH), table.refs().keySet().stream())
                .filter(name -> isHead(table.ref(name), snapshot))
                .findFirst()
                .map(branch -> of(sources(table, branch).values()))
                .orElse(null);
        return stored != null || snapshot.summary() == null
                ? stored
                : snapshot.summary().get(KEY);
    }

    private static boolean isHead(@Nullable SnapshotRef ref, Snapshot snapshot) {
        return ref != null && ref.isBranch() && ref.snapshotId() == snapshot.snapshotId();
    }

    /** The table properties that store the sources, as of this snapshot. */
    public static Map<String, String> properties(Map<String, Progress> sources, String branch, Snapshot snapshot) {
        String stamp = "," + snapshot.snapshotId() + "," + snapshot.sequenceNumber();
        Map<String, String> properties = new HashMap<>();
        sources.forEach((source, progress) ->
                properties.put(property(branch, source), progress.arrivedBefore + "," + progress.newest + stamp));
        return properties;
    }

    public static String property(String branch, String source) {
        return PREFIX + OffsetUpdate.escape(branch) + "." + source;
    }
}
