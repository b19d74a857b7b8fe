package io.cameliceberg.internal.camel.options;

import io.cameliceberg.internal.operation.WriteOperation;
import io.cameliceberg.internal.operation.overwrite.OverwriteOperation;
import java.util.Arrays;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Function;
import org.apache.camel.util.StringHelper;
import org.jspecify.annotations.Nullable;

/**
 * What an endpoint does: a value of the option {@code operation}, or the tail of {@code from("iceberg:...")}.
 *
 * <p>To add an operation that writes rows, add its constant here, with its kind and the way to make its {@link
 * WriteOperation}, and add its name to {@link #NAMES}. One that writes no rows also needs a case in {@code
 * IcebergEndpoint.createProducer}.
 */
public enum Operation {
    APPEND(Kind.APPENDS, SettingsReader::append),
    OVERWRITE(Kind.OVERWRITES, options -> options.overwrite(OverwriteOperation.Kind.ROWS)),
    OVERWRITE_PARTITIONS(Kind.OVERWRITES, options -> options.overwrite(OverwriteOperation.Kind.PARTITIONS)),
    REPLACE(Kind.OVERWRITES, options -> options.overwrite(OverwriteOperation.Kind.TABLE)),
    UPSERT(Kind.KEYED_WRITES, options -> options.upsert(WriteOperation.UPSERT)),
    MERGE(Kind.KEYED_WRITES, options -> options.upsert(WriteOperation.MERGE)),
    DELETE(Kind.KEYED_WRITES, options -> options.upsert(WriteOperation.DELETE)),
    READ(Kind.COMMANDS),
    DESCRIBE(Kind.COMMANDS),
    LIST_NAMESPACES(Kind.COMMANDS),
    LIST_TABLES(Kind.COMMANDS),
    DROP_TABLE(Kind.COMMANDS),
    DROP_NAMESPACE(Kind.COMMANDS),
    COMPACT(Kind.COMMANDS),
    EXPIRE_SNAPSHOTS(Kind.COMMANDS),
    REMOVE_ORPHANS(Kind.COMMANDS),
    ALTER(Kind.COMMANDS),
    TAG(Kind.COMMANDS),
    ROLLBACK(Kind.COMMANDS),
    PUBLISH(Kind.COMMANDS),
    REPLAY(Kind.COMMANDS),
    DROP_BRANCH(Kind.COMMANDS),
    DROP_TAG(Kind.COMMANDS),

    /** What a consumer does. The option cannot name it. */
    TAIL(Kind.CONSUMERS);

    /** The operations of one kind take the same options, and have the same defaults. */
    public enum Kind {
        /** They add rows, in batches. */
        APPENDS,
        /** Each exchange is a snapshot of its own, and waits for it. So they take no batching and no dead letters. */
        OVERWRITES,
        /** They change rows by their keys, in batches and in order. */
        KEYED_WRITES,
        /** They write no rows. */
        COMMANDS,
        CONSUMERS
    }

    /** The values of the option. Camel's annotation needs them as one constant. */
    public static final String NAMES = "append,overwrite,overwritePartitions,replace,upsert,merge,delete,read,describe,"
            + "listNamespaces,listTables,dropTable,dropNamespace,compact,expireSnapshots,removeOrphans,"
            + "alter,tag,rollback,publish,replay,dropBranch,dropTag";

    final Kind kind;

    @SuppressWarnings("ImmutableEnumChecker") // The functions have no state.
    private final @Nullable Function<SettingsReader, WriteOperation> writeOperation;

    Operation(Kind kind) {
        this(kind, null);
    }

    Operation(Kind kind, @Nullable Function<SettingsReader, WriteOperation> writeOperation) {
        this.kind = kind;
        this.writeOperation = writeOperation;
    }

    /** Whether this text, from a URI that is no endpoint yet, is the name of a writing operation. */
    public static boolean namesAWrite(String name) {
        return Arrays.stream(values())
                .anyMatch(
                        operation -> operation.writes() && operation.toString().equalsIgnoreCase(name));
    }

    /** Whether it writes the rows of its messages. */
    public boolean writes() {
        return writeOperation != null;
    }

    public boolean overwrites() {
        return kind == Kind.OVERWRITES;
    }

    public boolean hasKeys() {
        return kind == Kind.KEYED_WRITES;
    }

    public boolean appends() {
        return kind == Kind.APPENDS;
    }

    WriteOperation writeOperation(SettingsReader options) {
        return Objects.requireNonNull(writeOperation, "It writes no rows").apply(options);
    }

    /** How a route asks for it, such as {@code operation=dropTable}. */
    String usage() {
        return this == TAIL ? "from()" : "operation=" + this;
    }

    /** Its name as the option spells it, such as {@code dropTable}. The names of stored positions are made from this. */
    @Override
    public String toString() {
        return StringHelper.dashToCamelCase(name().toLowerCase(Locale.ROOT).replace('_', '-'));
    }
}
