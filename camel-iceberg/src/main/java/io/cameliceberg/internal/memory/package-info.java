/**
 * Counts the heap that a component takes, and decides who has to wait or flush when it runs short. Start at
 * {@link io.cameliceberg.internal.memory.MemoryPool}. What does not fit goes to a
 * {@link io.cameliceberg.internal.memory.TempFile}.
 */
@NullMarked
package io.cameliceberg.internal.memory;

import org.jspecify.annotations.NullMarked;
