@NullMarked
package io.cameliceberg.internal.camel.source.debezium;

import org.jspecify.annotations.NullMarked;
