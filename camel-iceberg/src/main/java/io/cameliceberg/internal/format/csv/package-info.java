/**
 * Reads CSV and TSV. Start at {@code format.CsvRowReader}, which makes a row of tokens from each record.
 *
 * <p>{@code CsvText} turns the body into UTF-8, and {@code CsvRecords} has FastCSV split that into cells. {@code CsvLayout}
 * finds the delimiter and the line of headings, from one {@code FirstLines} for each delimiter that it tries.
 * A {@code CsvColumn} holds what the first rows say about the cells under one heading: its {@code NumberSpelling} and
 * {@code DateSpelling}. The types come from {@code row.CellTypes}.
 */
@NullMarked
package io.cameliceberg.internal.format.csv;

import org.jspecify.annotations.NullMarked;
