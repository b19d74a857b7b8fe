package io.cameliceberg.internal.ingest;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.catalog.CatalogAdmin;
import io.cameliceberg.internal.catalog.CatalogClient;
import io.cameliceberg.internal.format.Excerpts;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.syntax.ColumnPath;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/**
 * The path of an endpoint's URI, such as {@code shop.orders}, {@code shop.${header.kind}} or {@code shop.events_*}, where
 * the star stands for the value of {@code tableField}. Values from messages are checked and put in, but never evaluated.
 */
public final class TablePattern {
    private static final Pattern VARIABLE = Pattern.compile("\\$(simple)?\\{|\\*");
    private static final Pattern FORBIDDEN = Pattern.compile("[/\\\\\\p{Cc}\\p{Cs}]");
    private static final Pattern NOT_PLAIN = Pattern.compile("[^a-z0-9_]");
    /** Longer than any catalog takes, and short enough to match and to show. */
    private static final int MAX_VALUE_LENGTH = 1024;

    private static final int STAR = -1;

    private final String path;
    private final List<String> field;
    private final boolean normalizes;
    private final @Nullable Pattern allowed;
    private final List<String> expressions = new ArrayList<>();
    /** The text before each variable, and after the last. */
    private final List<String> literals = new ArrayList<>();
    /** For each variable in the path: the index of its expression, or {@link #STAR}. */
    private final List<Integer> variables = new ArrayList<>();
    /** The index of the literal whose last dot separates the namespace from the table. */
    private int split = -1;

    /** @param field the path of {@code tableField}, or empty */
    public TablePattern(String path, List<String> field, boolean normalizes, @Nullable Pattern allowed) {
        this.path = path;
        this.field = field;
        this.normalizes = normalizes;
        this.allowed = allowed;
        int at = 0;
        for (Matcher variable = VARIABLE.matcher(path); variable.find(at); ) {
            addLiteral(path.substring(at, variable.start()));
            boolean star = variable.group().equals("*");
            at = star ? variable.end() : closingBrace(variable.end());
            variables.add(star ? STAR : expressions.size());
            if (!star) {
                expressions.add(path.substring(variable.start(), at));
            }
        }
        addLiteral(path.substring(at));
        check();
    }

    private void addLiteral(String literal) {
        split = literal.contains(".") ? literals.size() : split;
        literals.add(literal);
    }

    private int closingBrace(int from) {
        for (int at = from, depth = 1; at < path.length(); at++) {
            depth += path.charAt(at) == '{' ? 1 : path.charAt(at) == '}' ? -1 : 0;
            if (depth == 0) {
                return at + 1;
            }
        }
        throw badPath("an expression is not closed.");
    }

    private void check() {
        if (variables.contains(STAR) == field.isEmpty()) {
            throw new IcebergException(
                    ErrorCode.INVALID_OPTION,
                    "tableField and a * in the path go together, as in iceberg:shop.events_*?tableField=kind.");
        }
        if (split < 0) {
            throw badPath("it needs a namespace and a dot before the table, as in iceberg:shop.orders.");
        }
        try {
            TableIdentifier sample =
                    join(variables.stream().map(variable -> "x").toList());
            if (!isRouted()) {
                checkAllowed(sample);
            }
        } catch (RowFault fault) {
            throw badPath(String.valueOf(fault.getMessage()));
        }
    }

    private IcebergException badPath(String reason) {
        return new IcebergException(ErrorCode.INVALID_TABLE_NAME, "Cannot use " + Excerpts.of(path) + ": " + reason);
    }

    /** The Simple expressions in the path, whose values each {@link InputMessage} brings. */
    public List<String> expressions() {
        return expressions;
    }

    /** Whether messages or rows pick the table. */
    public boolean isRouted() {
        return !variables.isEmpty();
    }

    /** Whether no value can change the namespace. */
    private boolean hasFixedNamespace() {
        return split == 0;
    }

    /** The levels of the namespace that stand before the first value. */
    public Namespace knownNamespace() {
        int dot = literals.get(0).lastIndexOf('.');
        return dot < 0
                ? Namespace.empty()
                : Namespace.of(literals.get(0).substring(0, dot).split("\\.", -1));
    }

    /** Whether some values would give this name, in any letter case. */
    private boolean mayName(TableIdentifier table) {
        String anyValues = literals.stream().map(Pattern::quote).collect(Collectors.joining(".+"));
        return Pattern.compile(anyValues, Pattern.CASE_INSENSITIVE)
                .matcher(table.toString())
                .matches();
    }

    /** Lists the tables that match the pattern. With no variables, that is the one table, whether or not it exists. */
    public List<TableIdentifier> tablesIn(CatalogClient catalog) {
        if (!isRouted()) {
            return List.of(resolve(List.of(), null));
        }
        List<TableIdentifier> found = new ArrayList<>();
        list(new CatalogAdmin(catalog), knownNamespace(), found);
        return found;
    }

    private void list(CatalogAdmin catalog, Namespace namespace, List<TableIdentifier> found) {
        try {
            for (String table : namespace.isEmpty() ? List.<String>of() : catalog.tables(namespace)) {
                if (mayName(TableIdentifier.of(namespace, table))) {
                    found.add(TableIdentifier.of(namespace, table));
                }
            }
            for (String inner : hasFixedNamespace() ? List.<String>of() : catalog.namespaces(namespace)) {
                list(catalog, Namespace.of(inner.split("\\.", -1)), found);
            }
        } catch (IcebergException failure) {
            if (failure.code() != ErrorCode.NO_SUCH_TABLE) {
                throw failure;
            }
        }
    }

    List<String> field() {
        return field;
    }

    /** @throws RowFault if the values give no table that may be written */
    public TableIdentifier resolve(List<@Nullable String> values, @Nullable String fieldValue) {
        List<String> filled = new ArrayList<>();
        for (int variable : variables) {
            String value = variable == STAR ? fieldValue : values.get(variable);
            if (value == null || value.isEmpty() || value.length() > MAX_VALUE_LENGTH) {
                String source = variable == STAR ? ColumnPath.format(field) : expressions.get(variable);
                throw fault(source + " names the table, but is "
                        + (value == null || value.isEmpty() ? "null or empty." : "too long."));
            }
            filled.add(
                    normalizes
                            ? NOT_PLAIN.matcher(value.toLowerCase(Locale.ROOT)).replaceAll("_")
                            : value);
        }
        TableIdentifier table = join(filled);
        checkAllowed(table);
        return table;
    }

    private TableIdentifier join(List<String> values) {
        StringBuilder name = new StringBuilder();
        int dot = 0;
        for (int i = 0; i < literals.size(); i++) {
            dot = i == split ? name.length() + literals.get(i).lastIndexOf('.') : dot;
            name.append(literals.get(i)).append(i < values.size() ? values.get(i) : "");
        }
        String[] levels = name.substring(0, dot).split("\\.", -1);
        String table = name.substring(dot + 1);
        String problem = FORBIDDEN.matcher(name).find()
                ? "a slash, a backslash or a control character"
                : table.contains(".")
                        ? "a dot in its last part"
                        : table.isEmpty() || List.of(levels).contains("") ? "an empty part" : null;
        if (problem != null) {
            String remedy = isRouted() && !normalizes ? " Set tableNames=normalize." : "";
            throw fault("the name " + Excerpts.of(name.toString()) + " has " + problem + "." + remedy);
        }
        return TableIdentifier.of(Namespace.of(levels), table);
    }

    /** The table's own name may match in place of the full one, where no value can change its namespace. */
    private void checkAllowed(TableIdentifier table) {
        if (allowed != null
                && !allowed.matcher(table.toString()).matches()
                && !(split == 0 && allowed.matcher(table.name()).matches())) {
            throw fault(Excerpts.of(table.toString()) + " does not match allowedTables, which is '" + allowed + "'.");
        }
    }

    RowFault fault(String reason) {
        return new RowFault(ErrorCode.INVALID_TABLE_NAME, field.isEmpty() ? null : String.join(".", field), reason);
    }

    @Override
    public String toString() {
        return path;
    }
}
