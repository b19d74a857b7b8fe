@NullMarked
package io.cameliceberg.internal.table;

import org.jspecify.annotations.NullMarked;
