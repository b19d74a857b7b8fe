@NullMarked
package io.cameliceberg.internal.camel.source.kafka;

import org.jspecify.annotations.NullMarked;
