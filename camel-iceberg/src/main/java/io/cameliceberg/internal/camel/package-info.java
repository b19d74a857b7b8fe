@NullMarked
package io.cameliceberg.internal.camel;

import org.jspecify.annotations.NullMarked;
