/**
 * Parses the small languages of the options {@code columns}, {@code partitionSpec}, {@code sortOrder}, {@code
 * filter}, {@code rename} and {@code exclude}, which share one {@code Lexer}.
 */
@NullMarked
package io.cameliceberg.internal.syntax;

import org.jspecify.annotations.NullMarked;
