@NullMarked
package io.cameliceberg.internal.camel.source.table;

import org.jspecify.annotations.NullMarked;
