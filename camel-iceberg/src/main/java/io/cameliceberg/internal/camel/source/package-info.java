@NullMarked
package io.cameliceberg.internal.camel.source;

import org.jspecify.annotations.NullMarked;
