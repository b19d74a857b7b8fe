@NullMarked
package io.cameliceberg.internal.format.objects;

import org.jspecify.annotations.NullMarked;
