package io.cameliceberg.simulation;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.InvocationTargetException;
import java.util.Collections;
import java.util.List;
import net.bytebuddy.ByteBuddy;
import net.bytebuddy.description.type.TypeDescription;
import net.bytebuddy.dynamic.ClassFileLocator;
import net.bytebuddy.implementation.Implementation;
import net.bytebuddy.matcher.ElementMatchers;
import net.bytebuddy.pool.TypePool;

/** Loads the project's classes afresh, with one method replaced, so that the main code needs no switch for a test. */
final class Mutant extends ClassLoader {
    private static final ClassLoader ORIGINAL = Mutant.class.getClassLoader();

    private final String mutated;
    private final byte[] mutation;

    /** @param className below {@code io.cameliceberg.internal} */
    Mutant(String className, String method, Implementation replacement) {
        super(ORIGINAL);
        this.mutated = "io.cameliceberg.internal." + className;
        ClassFileLocator files = ClassFileLocator.ForClassLoader.of(ORIGINAL);
        TypeDescription type = TypePool.Default.of(files).describe(mutated).resolve();
        if (type.getDeclaredMethods().filter(ElementMatchers.named(method)).size() != 1) {
            throw new IllegalArgumentException(mutated + " does not have exactly one method " + method);
        }
        this.mutation = new ByteBuddy()
                .redefine(type, files)
                .method(ElementMatchers.named(method))
                .intercept(replacement)
                .make()
                .getBytes();
    }

    /** As {@link Simulation#run}. */
    void run(long firstSeed, long faults) throws Throwable {
        call("run", firstSeed, faults);
    }

    /** As {@link Simulation#trace}. */
    List<?> trace(long seed) throws Throwable {
        return (List<?>) call("trace", seed);
    }

    private Object call(String method, Object... longs) throws Throwable {
        Class<?>[] types = Collections.nCopies(longs.length, long.class).toArray(Class<?>[]::new);
        try {
            return loadClass(Simulation.class.getName())
                    .getMethod(method, types)
                    .invoke(null, longs);
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!name.startsWith("io.cameliceberg.")) {
            return super.loadClass(name, resolve);
        }
        synchronized (getClassLoadingLock(name)) {
            Class<?> loaded = findLoadedClass(name);
            if (loaded != null) {
                return loaded;
            }
            try (InputStream file = ORIGINAL.getResourceAsStream(name.replace('.', '/') + ".class")) {
                if (file == null) {
                    throw new ClassNotFoundException(name);
                }
                byte[] bytes = name.equals(mutated) ? mutation : file.readAllBytes();
                return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }
}
