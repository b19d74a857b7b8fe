package io.cameliceberg.internal.batch;

import java.util.concurrent.atomic.AtomicBoolean;

/** A table or catalog client that is borrowed from {@link TableWriters}, and stays open until the loan is closed. */
public final class Loan<T> implements AutoCloseable {
    private final T lent;
    private final Runnable giveBack;
    private final AtomicBoolean closed = new AtomicBoolean();

    Loan(T lent, Runnable giveBack) {
        this.lent = lent;
        this.giveBack = giveBack;
    }

    public T get() {
        return lent;
    }

    @Override
    public void close() {
        if (!closed.getAndSet(true)) {
            giveBack.run();
        }
    }
}
