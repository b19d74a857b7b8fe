/**
 * Meters for Micrometer, which is optional: nothing here may be loaded without it.
 */
@NullMarked
package io.cameliceberg.metrics;

import org.jspecify.annotations.NullMarked;
