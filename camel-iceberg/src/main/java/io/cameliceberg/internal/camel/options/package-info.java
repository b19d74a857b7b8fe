@NullMarked
package io.cameliceberg.internal.camel.options;

import org.jspecify.annotations.NullMarked;
