@NullMarked
package io.cameliceberg.internal.camel.producer;

import org.jspecify.annotations.NullMarked;
