package io.cameliceberg.internal.event;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells several listeners of each event. One that throws, as a user's meter filter can, fails no write. */
public final class Listeners implements InvocationHandler {
    private static final Logger LOG = LoggerFactory.getLogger(Listeners.class);

    private final List<TableListener> listeners;
    private volatile boolean warned;

    private Listeners(List<TableListener> listeners) {
        this.listeners = listeners;
    }

    /** The list is not copied, so a listener that needs the result can be added afterwards. */
    public static TableListener of(List<TableListener> listeners) {
        return (TableListener) Proxy.newProxyInstance(
                TableListener.class.getClassLoader(), new Class<?>[] {TableListener.class}, new Listeners(listeners));
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method event, Object @Nullable [] arguments)
            throws ReflectiveOperationException {
        if (event.getDeclaringClass() == Object.class) {
            return event.invoke(this, arguments);
        }
        for (TableListener listener : listeners) {
            try {
                event.invoke(listener, arguments);
            } catch (InvocationTargetException failure) {
                if (!warned) {
                    warned = true;
                    LOG.warn("Cannot record {}, so some figures are missing", event.getName(), failure.getCause());
                }
            }
        }
        return null;
    }
}
