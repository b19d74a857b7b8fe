/**
 * The commits that put new rows in the place of old ones: all, by filter, by partition, or with a new table. May use
 * {@code internal.rewrite} and the packages below it.
 */
@NullMarked
package io.cameliceberg.internal.operation.overwrite;

import org.jspecify.annotations.NullMarked;
