@NullMarked
package io.cameliceberg.internal.memory;

import org.jspecify.annotations.NullMarked;
