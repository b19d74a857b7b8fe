/**
 * Unpacks gzip, zstd, zip and the blocks of Avro files as streams. It knows nothing of rows.
 *
 * <p>Start at {@code Archive}. Libraries do the unpacking, and these classes add the checks that those leave out.
 */
@NullMarked
package io.cameliceberg.internal.format.archive;

import org.jspecify.annotations.NullMarked;
