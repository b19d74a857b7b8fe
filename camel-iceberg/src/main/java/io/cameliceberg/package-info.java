/**
 * The API of the {@code iceberg:} endpoint: its component, endpoint, options, headers and aggregation strategy. The
 * packages {@code error} and {@code kafka} hold the rest of it. Nothing under {@code internal} is API.
 */
@NullMarked
package io.cameliceberg;

import org.jspecify.annotations.NullMarked;
