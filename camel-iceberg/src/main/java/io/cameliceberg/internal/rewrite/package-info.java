/**
 * Copies stored rows into new data files, and writes position deletes. Compaction, overwrites and upserts share it, and
 * it commits nothing. Start with {@code FileRewriter}.
 */
@NullMarked
package io.cameliceberg.internal.rewrite;

import org.jspecify.annotations.NullMarked;
