/**
 * What every other package is handed: the {@code Clock}, the {@code Threads}, and the {@code TableListener}, which hears
 * what happens to tables. The log and the totals for JMX implement the listener here; metrics and readiness do above.
 */
@NullMarked
package io.cameliceberg.internal.event;

import org.jspecify.annotations.NullMarked;
