package io.cameliceberg.internal.format.csv;

import java.util.Map;

/**
 * A row of CSV as a dead letter keeps it. One row cannot show whether {@code 1.212} or {@code 03/04/2026} is meant as its
 * file meant it, so the file's spellings go with it.
 *
 * @param text the headings and the record: UTF-8, or a String if the body was one
 * @param spellings by heading, each {@link CsvColumn#spelling} that is known
 */
public record CsvLetter(Object text, Map<String, String> spellings) {}
