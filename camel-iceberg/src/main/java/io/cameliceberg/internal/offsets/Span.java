package io.cameliceberg.internal.offsets;

import org.jspecify.annotations.Nullable;

/** The records of one lease that some rows came from. It has a cursor if their offsets are stored with them. */
public record Span(Claim claim, @Nullable Cursor cursor) {}
