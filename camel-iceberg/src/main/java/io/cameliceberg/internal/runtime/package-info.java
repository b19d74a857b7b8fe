@NullMarked
package io.cameliceberg.internal.runtime;

import org.jspecify.annotations.NullMarked;
