package io.cameliceberg.engines;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.support.TypeBasedParameterResolver;

/** Hands tests the {@link Lake} as a parameter. All share one, because Spark is slow to start. */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@Tag("engines")
@ExtendWith(WithEngines.SharedLake.class)
@interface WithEngines {
    final class SharedLake extends TypeBasedParameterResolver<Lake> {
        @Override
        public Lake resolveParameter(ParameterContext parameter, ExtensionContext context) {
            // JUnit closes what the root's store holds when the run ends.
            return context.getRoot()
                    .getStore(ExtensionContext.Namespace.GLOBAL)
                    .getOrComputeIfAbsent(Lake.class, key -> open(), Lake.class);
        }

        private static Lake open() {
            try {
                return new Lake();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
