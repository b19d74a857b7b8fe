package io.cameliceberg.internal.sink;

import io.cameliceberg.internal.offsets.Claim;
import org.jspecify.annotations.Nullable;

/** The records of one lease that some rows came from. It has a cursor if their offsets are stored with them. */
record Span(Claim claim, @Nullable Cursor cursor) {}
