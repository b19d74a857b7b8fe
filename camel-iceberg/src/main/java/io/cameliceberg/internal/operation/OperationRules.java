package io.cameliceberg.internal.operation;

import io.cameliceberg.internal.format.RowFault;
import java.util.List;
import java.util.function.Function;
import org.apache.iceberg.Schema;

/**
 * What an operation demands of the messages, the rows and the schema, beyond the value rules. Appends demand nothing.
 */
public interface OperationRules {
    OperationRules NONE = new OperationRules() {};

    /** Called for each row's message, even if the table turns out to have that message already. */
    default void checkMessage(IncomingMessage message) {}

    /**
     * Called before {@link RowSink#add}, and while the table may not exist yet.
     *
     * @throws RowFault if the row must be rejected
     */
    default void checkRow(IncomingRow row) {}

    /**
     * Picks those of the first rows from which a schema is inferred. It may reject others.
     *
     * @param propose gives the schema that some rows would need
     */
    default <R extends IncomingRow> List<R> rowsForSchema(List<R> firstRows, Function<List<R>, Schema> propose) {
        return firstRows;
    }

    /** Checks a schema before it is committed, and adds what the operation needs, such as identifier fields. */
    default Schema completeSchema(Schema proposed, IncomingMessage first) {
        return proposed;
    }

    /** Lets an overwrite with no rows go on to its commit, which then only removes rows. */
    default void acceptEmptyBody(Shape shape, IncomingMessage message) {}
}
