/**
 * Positions in a partitioned log such as Kafka's: which records are still on their way, and so how far the source may
 * be acknowledged. It knows no tables, and only {@code ConnectOffsetStore} knows Kafka Connect, which is optional.
 * May use {@code error}.
 */
@NullMarked
package io.cameliceberg.internal.offsets;

import org.jspecify.annotations.NullMarked;
