@NullMarked
package io.cameliceberg.internal.operation;

import org.jspecify.annotations.NullMarked;
