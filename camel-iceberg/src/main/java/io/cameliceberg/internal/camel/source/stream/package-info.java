/**
 * Keeps large streamed bodies out of the heap, in the routes that reach a writing endpoint. Start at {@link
 * StreamSpooling}. The downloads of file and S3 consumers, which the package {@code file} adapts, become the same {@link
 * SpooledStream}.
 */
@NullMarked
package io.cameliceberg.internal.camel.source.stream;

import org.jspecify.annotations.NullMarked;
