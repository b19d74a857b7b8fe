/**
 * Tables written through the endpoint and read by other engines, each in one process for the whole run. The variable
 * {@code PYICEBERG_PYTHON} names a Python that has PyIceberg, PyArrow and SQLAlchemy; {@code .ci/run} installs one.
 */
@NullMarked
package io.cameliceberg.engines;

import org.jspecify.annotations.NullMarked;
