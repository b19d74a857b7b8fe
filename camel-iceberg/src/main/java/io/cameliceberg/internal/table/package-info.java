/**
 * Loads, caches, creates and changes one table, and reads its history. It adds no snapshot: {@code commit} does that.
 * Start at {@link io.cameliceberg.internal.table.TableClient}, through which every request for a table goes.
 */
@NullMarked
package io.cameliceberg.internal.table;

import org.jspecify.annotations.NullMarked;
