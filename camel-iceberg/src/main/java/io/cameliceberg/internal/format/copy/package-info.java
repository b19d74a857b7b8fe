/**
 * Lets rows that were read from one table keep its schema when a route writes them to another. Start at {@code
 * SourceTable}.
 */
@NullMarked
package io.cameliceberg.internal.format.copy;

import org.jspecify.annotations.NullMarked;
