package io.cameliceberg.runtimes;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.AccessTarget.CodeUnitAccessTarget;
import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaCodeUnitAccess;
import com.tngtech.archunit.core.domain.JavaFieldAccess;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.cameliceberg.testing.Lake;
import java.io.IOException;
import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.jar.JarFile;
import java.util.stream.Stream;

/** Finds what our jar needs of Camel and Kafka that other versions of them lack, on paths that no test takes. */
final class Linkage {
    private static final String OUR_CAMEL_SIDE = "io\\.cameliceberg(\\.kafka|\\.internal\\.camel.*)?";

    private static final String NEEDS_DEBEZIUM =
            ".*\\.debezium\\.(Connect[A-Z]|CatalogSchemaHistory|MySqlJson|EngineFailures\\$Callback).*";

    private final ClassLoader loader;
    private final Set<String> missing = new TreeSet<>();

    private Linkage(ClassLoader loader) {
        this.loader = loader;
    }

    /** Each starts with the name of our class. */
    static Set<String> missingIn(Path libraries) throws IOException {
        List<URL> jars = new ArrayList<>();
        for (Path jar : Lake.filesUnder(libraries)) {
            jars.add(jar.toUri().toURL());
        }
        Path ours = libraries.resolve("camel-iceberg-" + System.getProperty("project.version") + ".jar");
        try (URLClassLoader loader =
                        new URLClassLoader(jars.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
                JarFile jar = new JarFile(ours.toFile())) {
            Linkage linkage = new Linkage(loader);
            List<JavaClass> camelSide = new ClassFileImporter()
                    .importJar(jar).stream()
                            .filter(type -> type.getPackageName().matches(OUR_CAMEL_SIDE) && isChecked(type))
                            .toList();
            assertThat(camelSide).as("the classes that use Camel").hasSizeGreaterThan(50);
            camelSide.forEach(linkage::check);
            return linkage.missing;
        }
    }

    private void check(JavaClass ours) {
        for (Dependency use : ours.getDirectDependenciesFromSelf()) {
            JavaClass type = use.getTargetClass().getBaseComponentType();
            // Java passes over an annotation that it cannot load.
            if (isChecked(type) && !type.isAnnotation() && lineage(type).isEmpty()) {
                missing.add(nameOf(ours) + " uses " + type.getName());
            }
        }
        for (JavaCodeUnitAccess<?> call : ours.getCodeUnitAccessesFromSelf()) {
            if (isChecked(call.getTargetOwner()) && !exists(call.getTarget())) {
                missing.add(nameOf(ours) + " calls " + call.getTarget().getFullName());
            }
        }
        for (JavaFieldAccess read : ours.getFieldAccessesFromSelf()) {
            if (isChecked(read.getTargetOwner())
                    && lineage(read.getTargetOwner()).stream()
                            .flatMap(type -> Stream.of(type.getDeclaredFields()))
                            .noneMatch(field -> field.getName().equals(read.getName()))) {
                missing.add(nameOf(ours) + " reads " + read.getTarget().getFullName());
            }
        }
        lineage(ours).stream()
                .limit(1)
                .filter(type -> !Modifier.isAbstract(type.getModifiers()))
                .flatMap(type -> Stream.of(type.getMethods()))
                .filter(method -> Modifier.isAbstract(method.getModifiers()))
                .forEach(method -> missing.add(nameOf(ours) + " does not implement " + method));
    }

    /**
     * Ours too, since they inherit from Camel's. Kafka Connect comes with Debezium, not with camel-kafka, so neither its
     * classes nor ours that extend one can be loaded here.
     */
    private static boolean isChecked(JavaClass type) {
        return !type.isArray()
                && !type.getName().matches(NEEDS_DEBEZIUM)
                && type.getPackageName().matches("org\\.apache\\.(camel|kafka\\.(clients|common)).*|" + OUR_CAMEL_SIDE);
    }

    private boolean exists(CodeUnitAccessTarget target) {
        List<String> parameters =
                target.getRawParameterTypes().stream().map(JavaClass::getName).toList();
        List<Class<?>> lineage = lineage(target.getOwner());
        Stream<? extends Executable> candidates = target.getName().equals("<init>")
                ? lineage.stream().limit(1).flatMap(type -> Stream.of(type.getDeclaredConstructors()))
                : lineage.stream()
                        .flatMap(type -> Stream.of(type.getDeclaredMethods()))
                        .filter(method -> hasNameAndResult(method, target));
        return candidates.anyMatch(candidate -> Arrays.stream(candidate.getParameterTypes())
                .map(Class::getName)
                .toList()
                .equals(parameters));
    }

    private static boolean hasNameAndResult(Method method, CodeUnitAccessTarget target) {
        return method.getName().equals(target.getName())
                && method.getReturnType()
                        .getName()
                        .equals(target.getRawReturnType().getName());
    }

    /** The type and all above it, or nothing if it is missing. */
    private List<Class<?>> lineage(JavaClass type) {
        List<Class<?>> lineage = new ArrayList<>();
        try {
            lineage.add(Class.forName(type.getName(), false, loader));
        } catch (ClassNotFoundException | NoClassDefFoundError absent) {
            return lineage;
        }
        for (int i = 0; i < lineage.size(); i++) {
            Class<?> next = lineage.get(i);
            lineage.addAll(List.of(next.getInterfaces()));
            if (next != Object.class) {
                lineage.add(next.isInterface() ? Object.class : next.getSuperclass());
            }
        }
        return lineage;
    }

    /** With the class around it, if there is one. */
    private static String nameOf(JavaClass ours) {
        return ours.getName().substring(ours.getPackageName().length() + 1);
    }
}
