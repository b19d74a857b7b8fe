@NullMarked
package io.cameliceberg.internal.batch;

import org.jspecify.annotations.NullMarked;
