package io.cameliceberg.internal.camel.options;

import static java.util.Objects.requireNonNullElse;

import io.cameliceberg.IcebergConfiguration;
import io.cameliceberg.internal.catalog.CatalogKind;
import java.lang.reflect.Field;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.camel.spi.UriParam;
import org.apache.camel.util.StringHelper;
import org.jspecify.annotations.Nullable;

/**
 * The one table of the endpoint's options. It is read from the fields of {@link IcebergConfiguration} and their
 * annotations, so no other list of options has to be kept up to date.
 */
@OptionRule // The rule of the options that have none of their own.
public final class OptionTable {
    /** A row of the table: one field of the configuration. */
    record Option(Field field, UriParam param, OptionRule rule) {
        String name() {
            return field.getName();
        }

        /** The heading that the manual lists it under, such as {@code catalog}. */
        String group() {
            return param.label().split(",", -1)[0];
        }

        /** Whether it is set entry by entry, as {@code tableProperty.owner=me}. */
        boolean isMap() {
            return param.multiValue();
        }

        @SuppressWarnings("deprecation") // Its successor is newer than the oldest Camel that we support.
        boolean isSecret() {
            return param.secret();
        }

        /** The operations that the option is limited to; none if it is not. */
        List<Operation> takers() {
            return operations(rule.onlyFor(), rule.onlyForKinds());
        }

        boolean appliesTo(Operation operation) {
            List<Operation> takers = takers();
            return (takers.isEmpty() || takers.contains(operation))
                    && !operations(rule.notFor(), rule.notForKinds()).contains(operation);
        }

        private static List<Operation> operations(Operation[] named, Operation.Kind[] kinds) {
            return Stream.concat(
                            Stream.of(named),
                            Stream.of(Operation.values())
                                    .filter(each -> List.of(kinds).contains(each.kind)))
                    .toList();
        }

        boolean appliesTo(CatalogKind catalog) {
            return rule.catalogs().length == 0 || List.of(rule.catalogs()).contains(catalog);
        }

        @Nullable
        Object get(IcebergConfiguration configuration) {
            try {
                return field.get(configuration);
            } catch (IllegalAccessException impossible) {
                throw new IllegalStateException(impossible);
            }
        }

        @SuppressWarnings("unchecked")
        Map<String, Object> entriesIn(IcebergConfiguration configuration) {
            return (Map<String, Object>) Objects.requireNonNull(get(configuration));
        }

        /** Gives the option its default. */
        void reset(IcebergConfiguration configuration) {
            set(configuration, isMap() ? new LinkedHashMap<>() : get(DEFAULTS));
        }

        /** Gives the option the value that turns it off, which for most options is the default. */
        void turnOff(IcebergConfiguration configuration) {
            if (field.getType() == String.class && !rule.off().isEmpty()) {
                set(configuration, rule.off());
            } else {
                reset(configuration);
            }
        }

        private void set(IcebergConfiguration configuration, @Nullable Object value) {
            try {
                field.set(configuration, value);
            } catch (IllegalAccessException impossible) {
                throw new IllegalStateException(impossible);
            }
        }
    }

    private static final IcebergConfiguration DEFAULTS = new IcebergConfiguration();

    /** By their canonical names, in the order of the fields. */
    private static final Map<String, Option> OPTIONS = new LinkedHashMap<>();

    static {
        OptionRule none = OptionTable.class.getAnnotation(OptionRule.class);
        for (Field field : IcebergConfiguration.class.getDeclaredFields()) {
            UriParam param = field.getAnnotation(UriParam.class);
            if (param != null) {
                field.setAccessible(true);
                OptionRule rule = requireNonNullElse(field.getAnnotation(OptionRule.class), none);
                OPTIONS.put(canonical(field.getName()), new Option(field, param, rule));
            }
        }
    }

    private OptionTable() {}

    static List<Option> all() {
        return List.copyOf(OPTIONS.values());
    }

    static List<Option> where(Predicate<Option> condition) {
        return OPTIONS.values().stream().filter(condition).toList();
    }

    /** Null for a name that is no option of ours, such as Camel's {@code delay}. */
    static @Nullable Option find(String name) {
        return OPTIONS.get(canonical(name));
    }

    static Option get(String name) {
        return Objects.requireNonNull(find(name), name);
    }

    /** One spelling for {@code tableProperty}, {@code table-property} and {@code tableProperty.owner}. */
    static String canonical(String name) {
        return StringHelper.before(name, ".", name).replace("-", "").toLowerCase(Locale.ROOT);
    }

    /** Gives a clone maps of its own, so that an entry that is put into it does not show in the original. */
    public static void copyMaps(IcebergConfiguration clone) {
        where(Option::isMap).forEach(option -> option.set(clone, new LinkedHashMap<>(option.entriesIn(clone))));
    }
}
