/**
 * The adapter for folders, FTP servers and S3 buckets, by which a file lands whole and once. Start at {@link
 * FileRoute}.
 *
 * <p>A commit stores a <em>mark</em> in the table for each file, or part of a split file, whose rows it holds. A file
 * that is consumed again after a crash is skipped by its mark. Once the file has left its folder, the mark is removed.
 */
@NullMarked
package io.cameliceberg.internal.camel.source.file;

import org.jspecify.annotations.NullMarked;
