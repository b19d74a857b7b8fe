@NullMarked
package io.cameliceberg.internal.camel.source.file;

import org.jspecify.annotations.NullMarked;
