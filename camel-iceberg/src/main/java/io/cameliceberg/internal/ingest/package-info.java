@NullMarked
package io.cameliceberg.internal.ingest;

import org.jspecify.annotations.NullMarked;
