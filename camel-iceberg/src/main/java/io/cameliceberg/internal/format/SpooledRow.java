package io.cameliceberg.internal.format;

import java.nio.file.Path;

/** A refused row that was too large to keep in memory. Its file lasts until its body is closed. */
public record SpooledRow(Path file, long size) {}
