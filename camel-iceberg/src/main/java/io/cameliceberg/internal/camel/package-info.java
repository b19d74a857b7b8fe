/**
 * All that knows Camel, apart from the API. {@link CamelRuntime} holds what a component owns while it runs. The
 * subpackages read the options, produce, and adapt the sources.
 */
@NullMarked
package io.cameliceberg.internal.camel;

import org.jspecify.annotations.NullMarked;
