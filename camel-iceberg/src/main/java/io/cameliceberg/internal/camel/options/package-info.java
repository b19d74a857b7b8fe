/**
 * Takes an endpoint's options from text to immutable settings. The table of options is the fields of {@code
 * IcebergConfiguration}, with their {@link OptionRule}. Start at {@link EndpointOptions}.
 */
@NullMarked
package io.cameliceberg.internal.camel.options;

import org.jspecify.annotations.NullMarked;
