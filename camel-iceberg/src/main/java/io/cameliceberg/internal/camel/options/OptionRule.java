package io.cameliceberg.internal.camel.options;

import io.cameliceberg.IcebergConfiguration;
import io.cameliceberg.internal.catalog.CatalogKind;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Says where an option of {@link IcebergConfiguration} applies. An option without it applies everywhere.
 *
 * <p>An endpoint that sets an option which does not apply fails to start, since ignoring the option could do harm: a
 * {@code dropTable} with a {@code filter} would take every row. The same option is dropped in silence if the endpoint
 * only inherits it from the component. {@link EndpointOptions} enforces both.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.FIELD, ElementType.TYPE})
public @interface OptionRule {
    /** The ways to authenticate to a catalog. An endpoint may use the options of only one. */
    enum Authentication {
        NONE,
        OAUTH2,
        BEARER_TOKEN,
        SIGV4
    }

    /**
     * The operations that take the option. If all of them write, then the operations that write nothing ignore the option,
     * as they do {@code autoCreate}.
     */
    Operation[] onlyFor() default {};

    /** As {@link #onlyFor}, for all the operations of these kinds. */
    Operation.Kind[] onlyForKinds() default {};

    /** The operations that do not take the option. */
    Operation[] notFor() default {};

    Operation.Kind[] notForKinds() default {};

    /** What the refusal says after the option's name, if listing the operations would not explain it. */
    String refusal() default "";

    /** A value that turns the option off. Every operation accepts it, and it replaces an inherited value. */
    String off() default "";

    /** The kinds of catalog that take the option. By default all do. */
    CatalogKind[] catalogs() default {};

    /** The way to authenticate that the option belongs to. */
    Authentication authentication() default Authentication.NONE;

    /** Whether the option's reader deals with {@code ${...}}. In any other option, an expression fails the start. */
    boolean allowsExpression() default false;
}
