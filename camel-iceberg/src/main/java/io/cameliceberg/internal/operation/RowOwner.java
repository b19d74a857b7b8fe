package io.cameliceberg.internal.operation;

/** An exchange that waits for the commit of its rows. */
public interface RowOwner {
    /** Whether it has failed meanwhile, as after a timeout, so that its rows must be left out. */
    boolean isCancelled();
}
