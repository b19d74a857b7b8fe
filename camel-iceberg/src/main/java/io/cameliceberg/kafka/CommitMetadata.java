package io.cameliceberg.kafka;

import io.cameliceberg.internal.offsets.PartitionHistory;
import io.cameliceberg.internal.offsets.PartitionHistory.Cause;
import io.cameliceberg.internal.offsets.PartitionHistory.Gap;
import io.cameliceberg.internal.offsets.PartitionHistory.Generation;
import io.cameliceberg.internal.offsets.PartitionHistory.LeaderEpoch;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.jspecify.annotations.Nullable;

/**
 * The text that is committed with a group's offset. It shows that the commit is ours, and carries the partition's
 * history. Groups outlive releases, so a change of format needs a new version. In one line:
 *
 * <pre>
 * camel-iceberg.v2;topic=ID;offset=N;generation=ID:FROM:IS_TRUNCATION
 * [;partitions=COUNT][;epoch=EPOCH:END][;gap=CAUSE:FROM:TO][;table=KEY:STORED]...
 * </pre>
 *
 * Version 1 is {@code camel-iceberg.topic-id=ID}.
 *
 * @param isMoved whether it stands with another offset than it was written for
 */
record CommitMetadata(String topicId, boolean isMoved, PartitionHistory history) {
    private static final String V1 = "camel-iceberg.topic-id=";
    private static final String NUMBER = "(\\d{1,18})";
    private static final Pattern V2 = Pattern.compile("camel-iceberg\\.v2;topic=([^;]+);offset=" + NUMBER
            + ";generation=" + NUMBER + ":" + NUMBER + ":(true|false)");
    private static final Pattern PARTITIONS = Pattern.compile(";partitions=(\\d{1,9})");
    private static final Pattern EPOCH = Pattern.compile(";epoch=(\\d{1,9}):" + NUMBER);
    private static final Pattern GAP = Pattern.compile(";gap=(NEW_GROUP|DELETED|TRUNCATED):" + NUMBER + ":" + NUMBER);
    private static final Pattern TABLE = Pattern.compile(";table=(\\w+):" + NUMBER);

    /** Null if someone else made the commit. */
    static @Nullable CommitMetadata parse(OffsetAndMetadata commit) {
        String text = commit.metadata();
        if (text.startsWith(V1)) {
            return new CommitMetadata(text.substring(V1.length()), false, new PartitionHistory(Generation.FIRST));
        }
        Matcher head = V2.matcher(text);
        if (!head.lookingAt()) {
            return null;
        }
        PartitionHistory history = new PartitionHistory(
                new Generation(number(head, 3), number(head, 4), Boolean.parseBoolean(head.group(5))));
        Matcher partitions = PARTITIONS.matcher(text);
        if (partitions.find()) {
            history.setFirstPartitionCount((int) number(partitions, 1));
        }
        Matcher epoch = EPOCH.matcher(text);
        if (epoch.find()) {
            history.noteRead(number(epoch, 2) - 1, new LeaderEpoch((int) number(epoch, 1), number(epoch, 2)));
        }
        Matcher gap = GAP.matcher(text);
        if (gap.find()) {
            history.addGap(new Gap(Cause.valueOf(gap.group(1)), number(gap, 2), number(gap, 3)));
        }
        Matcher table = TABLE.matcher(text);
        while (table.find()) {
            history.noteLanded(table.group(1), number(table, 2));
        }
        return new CommitMetadata(head.group(1), number(head, 2) != commit.offset(), history);
    }

    private static long number(Matcher match, int group) {
        return Long.parseLong(match.group(group));
    }

    /** @param gap the history's open gap, as it was before the offset was read */
    static OffsetAndMetadata commit(String topicId, long offset, PartitionHistory history, @Nullable Gap gap) {
        Generation generation = history.generation();
        StringBuilder text = new StringBuilder("camel-iceberg.v2;topic=" + topicId + ";offset=" + offset
                + ";generation=" + generation.id() + ":" + generation.from() + ":" + generation.isTruncation());
        if (history.firstPartitionCount() > 0) {
            text.append(";partitions=" + history.firstPartitionCount());
        }
        LeaderEpoch epoch = history.epochBefore(offset);
        if (epoch != null) {
            text.append(";epoch=" + epoch.epoch() + ":" + epoch.end());
        }
        if (gap != null) {
            text.append(";gap=" + gap.cause() + ":" + gap.from() + ":" + gap.to());
        }
        history.landed().forEach((table, stored) -> text.append(";table=" + table + ":" + stored));
        return new OffsetAndMetadata(offset, text.toString());
    }
}
