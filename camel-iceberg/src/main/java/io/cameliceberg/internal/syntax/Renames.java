package io.cameliceberg.internal.syntax;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * The option {@code rename}: {@code ID as order_id, who.city as town}. All entries apply at once, so {@code a as b, b as
 * a} swaps two names.
 *
 * <p>The option may call a renamed parent by its new name, as other options do, or by its old one. The paths that this
 * class returns have only old names.
 */
public final class Renames {
    public static final Renames NONE = new Renames(List.of());

    /** The field at {@code path} keeps its level, and is called {@code newName}. */
    public record Rename(List<String> path, String newName) {
        public Rename {
            path = List.copyOf(path);
        }

        public List<String> parent() {
            return path.subList(0, path.size() - 1);
        }

        public String oldName() {
            return path.get(path.size() - 1);
        }

        @Override
        public String toString() {
            return ColumnPath.format(path) + " as " + ColumnPath.format(List.of(newName));
        }
    }

    private record Entry(Token start, Rename rename) {}

    private final List<Rename> all;

    private Renames(List<Rename> all) {
        this.all = all;
    }

    /** Blank text renames nothing. No field is renamed twice, and no two fields of one parent get the same name. */
    public static Renames parse(String text) {
        Lexer lexer = new Lexer("rename", text);
        List<Entry> entries = new ArrayList<>();
        for (boolean more = !lexer.atEnd(); more; more = lexer.accept(",")) {
            Token start = lexer.name();
            List<String> path = ColumnPath.read(lexer, start);
            if (!lexer.accept("as")) {
                throw lexer.expected("'as' (backticks quote any name)");
            }
            entries.add(new Entry(start, new Rename(path, lexer.name().text())));
            if (lexer.at(".")) {
                throw lexer.error(lexer.peek(), "a field keeps its level, so give only its new name");
            }
        }
        lexer.expectEnd("',' or the end (backticks quote any name)");

        // Parents come first, because a deeper path may use their new names.
        entries.sort(Comparator.comparingInt(entry -> entry.rename().path().size()));
        List<Rename> all = new ArrayList<>();
        for (Entry entry : entries) {
            List<String> path = oldPath(entry.rename().parent(), all);
            path.add(entry.rename().oldName());
            Rename rename = new Rename(path, entry.rename().newName());
            all.forEach(earlier -> checkApart(rename, earlier, lexer, entry.start()));
            all.add(rename);
        }
        return new Renames(List.copyOf(all));
    }

    private static void checkApart(Rename rename, Rename earlier, Lexer lexer, Token start) {
        if (!ColumnPath.fold(rename.parent()).equals(ColumnPath.fold(earlier.parent()))) {
            return;
        }
        // Old names that differ in letter case may be two fields, which a rename is the way to tell apart.
        if (rename.oldName().equals(earlier.oldName())) {
            throw lexer.error(start, ColumnPath.format(rename.path()) + " is renamed twice");
        }
        if (ColumnPath.fold(rename.newName()).equals(ColumnPath.fold(earlier.newName()))) {
            throw lexer.error(start, earlier + " and " + rename + " give two fields one name");
        }
    }

    /** Parents come before the fields inside them. */
    public List<Rename> all() {
        return all;
    }

    public boolean isEmpty() {
        return all.isEmpty();
    }

    /** The path with each new name turned back into the old one. */
    List<String> oldPath(List<String> path) {
        return List.copyOf(oldPath(path, all));
    }

    private static List<String> oldPath(List<String> path, List<Rename> renames) {
        List<String> old = new ArrayList<>();
        for (String name : path) {
            List<String> parent = ColumnPath.fold(old);
            old.add(renames.stream()
                    .filter(rename -> ColumnPath.fold(rename.parent()).equals(parent)
                            && ColumnPath.fold(rename.newName()).equals(ColumnPath.fold(name)))
                    .map(Rename::oldName)
                    .findFirst()
                    .orElse(name));
        }
        return old;
    }
}
