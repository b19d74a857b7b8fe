package io.cameliceberg.internal.syntax;

import io.cameliceberg.internal.syntax.Renames.Rename;
import java.util.ArrayList;
import java.util.List;

/** The option {@code exclude}: {@code card, who.mail}. */
public final class Exclusions {
    public static final Exclusions NONE = new Exclusions(List.of());

    private final List<List<String>> paths;

    private Exclusions(List<List<String>> paths) {
        this.paths = List.copyOf(paths);
    }

    /**
     * Blank text excludes nothing. A path that another one covers is dropped.
     *
     * @param renames those of the same endpoint. None of them may rename an excluded field, or take its name
     */
    public static Exclusions parse(String text, Renames renames) {
        Lexer lexer = new Lexer("exclude", text);
        List<List<String>> paths = new ArrayList<>();
        for (boolean more = !lexer.atEnd(); more; more = lexer.accept(",")) {
            Token start = lexer.name();
            List<String> written = ColumnPath.read(lexer, start);
            List<String> path = renames.oldPath(written);
            for (Rename rename : renames.all()) {
                if (covers(path, rename.path())) {
                    throw lexer.error(
                            start,
                            ColumnPath.format(written) + " is excluded, but rename has " + rename + ". Keep one");
                }
            }
            if (paths.stream().noneMatch(earlier -> covers(earlier, path))) {
                paths.removeIf(earlier -> covers(path, earlier));
                paths.add(path);
            }
        }
        lexer.expectEnd("',', '.' or the end (backticks quote any name)");
        return new Exclusions(paths);
    }

    /** Whether {@code inner} is the field at {@code outer}, or lies inside it. */
    private static boolean covers(List<String> outer, List<String> inner) {
        return outer.size() <= inner.size()
                && ColumnPath.fold(outer).equals(ColumnPath.fold(inner.subList(0, outer.size())));
    }

    /** By the names that the fields have before any rename. None leads into another. */
    public List<List<String>> paths() {
        return paths;
    }

    public boolean isEmpty() {
        return paths.isEmpty();
    }
}
