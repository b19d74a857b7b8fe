package io.cameliceberg.internal.read;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.format.Excerpts;
import io.cameliceberg.internal.row.SingleValues;
import io.cameliceberg.internal.row.ValueOptions;
import java.time.Instant;
import java.util.regex.Pattern;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/** Picks a snapshot. As in Spark, a branch is read under the table's schema, and a point of the past under its own. */
@FunctionalInterface
public interface TimeTravel {
    /** Too short for the microseconds of any date after 1973, which would be a far future and so match the present. */
    Pattern MILLIS = Pattern.compile("\\d{1,14}");

    TableState in(LoadedTable loaded);

    static TimeTravel branch(String name) {
        return loaded -> {
            Table table = loaded.table();
            Snapshot head = name.equals(SnapshotRef.MAIN_BRANCH) ? table.currentSnapshot() : head(loaded, name, false);
            return new TableState(loaded, head, table.schema());
        };
    }

    static TimeTravel tag(String name) {
        return loaded -> past(loaded, head(loaded, name, true).snapshotId());
    }

    /** @param value a number, or text that spells one */
    static TimeTravel snapshot(@Nullable Object value) {
        try {
            long id = Long.parseLong(String.valueOf(value).strip());
            return loaded -> past(loaded, id);
        } catch (NumberFormatException malformed) {
            throw invalid("snapshotId must be a snapshot's id", value);
        }
    }

    /** @param value what a timestamptz column takes; a number without {@code epochUnit} is milliseconds */
    static TimeTravel asOf(@Nullable Object value, ValueOptions options) {
        Object micros = value == null ? null : new SingleValues(Types.TimestampType.withZone(), options).stored(value);
        if (micros == null && !MILLIS.matcher(String.valueOf(value)).matches()) {
            throw invalid("asOf must be a time such as 2026-03-01T12:00:00Z; one with no offset needs timeZone", value);
        }
        long millis = micros == null ? Long.parseLong(String.valueOf(value)) : Math.floorDiv((Long) micros, 1000);
        return loaded -> {
            Long id = SnapshotUtil.nullableSnapshotIdAsOfTime(loaded.table(), millis);
            if (id == null) {
                throw loaded.refusal(
                        ErrorCode.INVALID_OPTION,
                        "it has no snapshot as old as asOf, " + Instant.ofEpochMilli(millis)
                                + ". operation=describe lists those that have not expired.");
            }
            return past(loaded, id);
        };
    }

    private static TableState past(LoadedTable loaded, long id) {
        Snapshot snapshot = loaded.table().snapshot(id);
        if (snapshot == null) {
            throw loaded.refusal(
                    ErrorCode.INVALID_OPTION,
                    "it has no snapshot with the snapshotId " + id
                            + ". operation=describe lists those that have not expired.");
        }
        return new TableState(loaded, snapshot, SnapshotUtil.schemaFor(loaded.table(), id));
    }

    private static Snapshot head(LoadedTable loaded, String name, boolean isTag) {
        SnapshotRef ref = loaded.table().refs().get(name);
        if (ref == null || ref.isTag() != isTag) {
            String cure = ref == null
                    ? "operation=describe lists its branches and tags."
                    : "Write " + (isTag ? "branch=" : "tag=") + name + ".";
            throw loaded.refusal(
                    ErrorCode.INVALID_OPTION, "it has no " + (isTag ? "tag " : "branch ") + name + ". " + cure);
        }
        return loaded.table().snapshot(ref.snapshotId());
    }

    private static IcebergException invalid(String rule, @Nullable Object value) {
        return new IcebergException(
                ErrorCode.INVALID_OPTION, rule + ", but is '" + Excerpts.of(String.valueOf(value)) + "'.");
    }
}
