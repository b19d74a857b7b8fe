/**
 * Compaction, expiry and the removal of orphans. May use {@code internal.rewrite} and the packages below it.
 */
@NullMarked
package io.cameliceberg.internal.maintenance;

import org.jspecify.annotations.NullMarked;
