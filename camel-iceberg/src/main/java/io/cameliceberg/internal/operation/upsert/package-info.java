/**
 * Changes by key: they wait as column buffers, and their commit finds the rows that they replace. May use
 * {@code internal.rewrite} and the packages below it.
 */
@NullMarked
package io.cameliceberg.internal.operation.upsert;

import org.jspecify.annotations.NullMarked;
