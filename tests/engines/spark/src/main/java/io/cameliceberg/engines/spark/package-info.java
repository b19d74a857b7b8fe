/** Spark in a JVM of its own, for the tests in {@code tests/engines/tests}. It sees none of the component's classes. */
@NullMarked
package io.cameliceberg.engines.spark;

import org.jspecify.annotations.NullMarked;
