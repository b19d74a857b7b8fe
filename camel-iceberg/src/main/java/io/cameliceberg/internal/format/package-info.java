/**
 * Turns a message body into rows of tokens. It knows nothing of the table that they go to.
 *
 * <p>Start at {@code BodyReader}. {@code FormatChoice} says which format a body has, once {@code ArchiveReader} has
 * unpacked it. JSON is scanned in place by {@code JsonScanner}. {@code RowShape} has
 * {@code rowsPath}, {@code exclude} and {@code rename}. The subpackages read Java objects,
 * the values of a schema registry and Debezium's change events, and keep the schema of rows that are copied from a table.
 */
@NullMarked
package io.cameliceberg.internal.format;

import org.jspecify.annotations.NullMarked;
