@NullMarked
package io.cameliceberg.internal.camel.command;

import org.jspecify.annotations.NullMarked;
