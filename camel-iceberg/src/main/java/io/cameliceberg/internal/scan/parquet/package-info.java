/**
 * Reads a Parquet file of any writer as rows of an Iceberg schema, exactly or not at all. Iceberg's own reader trusts
 * a file to be laid out as its writers do it, and gives wrong values for many that are not.
 */
@NullMarked
package io.cameliceberg.internal.scan.parquet;

import org.jspecify.annotations.NullMarked;
