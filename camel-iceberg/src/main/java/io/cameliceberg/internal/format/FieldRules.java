package io.cameliceberg.internal.format;

import io.cameliceberg.internal.syntax.Renames;
import io.cameliceberg.internal.syntax.Renames.Rename;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What {@code exclude} and {@code rename} do to the fields of one object, with the rules of the objects inside it. A
 * field's rule is found by the bytes of its name, in any letter case. Once it is built, all that changes is the note of
 * which rules have matched a field.
 */
public final class FieldRules {
    /** The fields of Debezium's envelope, whose names a column may have too. */
    private static final Set<String> ENVELOPE =
            Set.of("schema", "payload", "op", "before", "after", "source", "transaction", "ts_ms", "ts_us", "ts_ns");

    private static final Pattern INDEXES_AND_QUOTES = Pattern.compile("\\[\\d+]|`");
    private static final int MAX_DOTS_IN_NAME = 16;

    /** The rule for the names that differ only in letter case. */
    static final class Rule {
        final int index;
        final String name;
        private final int[] folded;

        boolean excluded;
        private volatile boolean hasMatched;

        /** One for each spelling that {@code rename} has of this name. */
        final List<NewName> newNames = new ArrayList<>(1);

        @Nullable
        FieldRules inner;

        private Rule(int index, String name) {
            this.index = index;
            this.name = name;
            this.folded = name.codePoints().map(FieldRules::fold).toArray();
        }

        void noteMatch() {
            // Only the first match writes, so threads do not contend.
            if (!hasMatched) {
                hasMatched = true;
            }
        }

        /** Null unless {@code rename} spells the name exactly so. */
        @Nullable
        NewName exactly(byte[] bytes, int from, int to) {
            for (int i = 0; i < newNames.size(); i++) {
                byte[] old = newNames.get(i).old;
                if (Arrays.equals(old, 0, old.length, bytes, from, to)) {
                    return newNames.get(i);
                }
            }
            return null;
        }

        /** @param siblings the names of the other fields, of which one may be spelt exactly as in {@code rename} */
        String newNameOf(String field, List<String> siblings) {
            for (NewName each : newNames) {
                if (each.rename.oldName().equals(field)
                        || (newNames.size() == 1 && !siblings.contains(each.rename.oldName()))) {
                    return each.rename.newName();
                }
            }
            return field;
        }

        private FieldRules makeInner() {
            if (inner == null) {
                inner = new FieldRules();
            }
            return inner;
        }
    }

    static final class NewName {
        private final Rename rename;
        private final byte[] old;
        final byte[] bytes;

        private NewName(Rename rename) {
            this.rename = rename;
            this.old = rename.oldName().getBytes(StandardCharsets.UTF_8);
            this.bytes = rename.newName().getBytes(StandardCharsets.UTF_8);
        }
    }

    private final List<Rule> rules = new ArrayList<>();
    private @Nullable Rule[] buckets = new Rule[1];

    /** A bit for the first character of each rule, which spares most names the hashing. */
    private long initials;

    /** For the object in a copied row's {@code _rescued}, whose names are paths in the row: the rules of that row. */
    private @Nullable FieldRules ofPaths;

    private FieldRules() {}

    /** The rules of a row. */
    public static FieldRules of(Collection<List<String>> excluded, Renames renames) {
        FieldRules row = new FieldRules();
        excluded.forEach(path -> row.make(path).excluded = true);
        renames.all().forEach(rename -> row.make(rename.path()).newNames.add(new NewName(rename)));
        for (Rename rename : renames.all()) {
            // The rules inside a renamed object also hold for rows that already call it by its new name.
            List<String> newPath = new ArrayList<>(rename.parent());
            newPath.add(rename.newName());
            FieldRules inner = row.make(rename.path()).inner;
            if (inner != null && row.make(newPath).newNames.isEmpty()) {
                row.make(newPath).inner = inner;
            }
        }
        if (!excluded.isEmpty()) {
            row.make("_rescued").makeInner().ofPaths = row;
        }
        return row;
    }

    /** The rules for the value of a field. Null if there are none. */
    public @Nullable FieldRules inside(String name) {
        Rule rule = find(name);
        return rule == null ? null : rule.inner;
    }

    /** Whether a field that has been found is to be left out. */
    public boolean excludes(String name) {
        Rule rule = find(name);
        if (rule != null) {
            rule.noteMatch();
        }
        return rule != null && rule.excluded;
    }

    /** Null if the text is no JSON, or if these rules change nothing in it. */
    public @Nullable String applyToJson(String text) {
        Tokens json = JsonText.parseDocument(text);
        return json != null && RowShape.apply(this, json)
                ? new String(JsonText.of(json, Tokens.ROOT), StandardCharsets.UTF_8)
                : null;
    }

    /** Whether some row has had the field at this path of {@code exclude} or {@code rename}. */
    public boolean hasMatched(List<String> path) {
        Rule rule = find(path.get(0));
        if (rule == null || rule.excluded || path.size() == 1) {
            return rule != null && rule.hasMatched;
        }
        return rule.inner != null && rule.inner.hasMatched(path.subList(1, path.size()));
    }

    /** The exclusions of a change event whose rows have these rules. They also cover a flat record in its place. */
    FieldRules inEnvelope() {
        FieldRules event = aroundImages();
        event.make("payload").inner = aroundImages();
        return event;
    }

    private FieldRules aroundImages() {
        FieldRules event = new FieldRules();
        for (Rule rule : rules) {
            if (ENVELOPE.stream().noneMatch(rule.name::equalsIgnoreCase)) {
                event.make(rule.name).excluded = rule.excluded;
                event.make(rule.name).inner = rule.inner;
            }
        }
        event.make("before").inner = this;
        event.make("after").inner = this;
        return event;
    }

    /** Whether {@code rename} gives some field of the object this name. */
    boolean isNewName(String name) {
        return rules.stream()
                .flatMap(rule -> rule.newNames.stream())
                .anyMatch(each -> each.rename.newName().equalsIgnoreCase(name));
    }

    private Rule make(List<String> path) {
        Rule rule = make(path.get(0));
        return path.size() == 1 ? rule : rule.makeInner().make(path.subList(1, path.size()));
    }

    private Rule make(String name) {
        Rule rule = find(name);
        if (rule == null) {
            rule = new Rule(rules.size(), name);
            rules.add(rule);
            initials |= 1L << rule.folded[0];
            buckets = new Rule[Integer.highestOneBit(rules.size()) * 4];
            for (Rule each : rules) {
                int bucket = Arrays.hashCode(each.folded);
                while (buckets[bucket & (buckets.length - 1)] != null) {
                    bucket++;
                }
                buckets[bucket & (buckets.length - 1)] = each;
            }
        }
        return rule;
    }

    @Nullable
    Rule find(Tokens row, int name) {
        byte[] bytes = row.bytes(name);
        int from = row.start(name);
        int to = from + row.length(name);
        boolean mayHaveByteOrderMark = from < to && bytes[from] == (byte) 0xEF;
        return ofPaths != null || mayHaveByteOrderMark ? find(row.name(name)) : find(bytes, from, to);
    }

    @Nullable
    Rule find(String name) {
        byte[] bytes = name.getBytes(StandardCharsets.UTF_8);
        Rule own = find(bytes, 0, bytes.length);
        return own != null || ofPaths == null
                ? own
                : ofPaths.findPath(INDEXES_AND_QUOTES.matcher(name).replaceAll(""));
    }

    /** Any dot of a path such as {@code who.mail} may also be part of a name. */
    private @Nullable Rule findPath(String path) {
        int dot = path.indexOf('.');
        for (int tried = 0; dot >= 0 && tried < MAX_DOTS_IN_NAME; tried++, dot = path.indexOf('.', dot + 1)) {
            Rule parent = find(path.substring(0, dot));
            if (parent != null && parent.excluded) {
                return parent;
            }
            Rule inner = parent == null || parent.inner == null ? null : parent.inner.findPath(path.substring(dot + 1));
            if (inner != null) {
                return inner;
            }
        }
        Rule rule = find(path);
        if (rule == null || rule.newNames.isEmpty()) {
            return rule;
        }
        Rule keepsName = new Rule(rule.index, rule.name);
        keepsName.inner = rule.inner;
        return keepsName;
    }

    private @Nullable Rule find(byte[] name, int from, int to) {
        if (from == to || (initials & 1L << foldedAt(name, from)) == 0) {
            return null;
        }
        int hash = 1;
        for (int at = from; at < to; at += width(name[at])) {
            hash = 31 * hash + foldedAt(name, at);
        }
        for (int bucket = hash; ; bucket++) {
            Rule rule = buckets[bucket & (buckets.length - 1)];
            if (rule == null || spells(rule.folded, name, from, to)) {
                return rule;
            }
        }
    }

    private static boolean spells(int[] folded, byte[] name, int from, int to) {
        int at = from;
        for (int character : folded) {
            if (at == to || foldedAt(name, at) != character) {
                return false;
            }
            at += width(name[at]);
        }
        return at == to;
    }

    /** The character that starts there, in valid UTF-8. */
    private static int foldedAt(byte[] text, int at) {
        byte first = text[at];
        if (first >= 0) {
            return first >= 'A' && first <= 'Z' ? first + ('a' - 'A') : first;
        }
        int width = width(first);
        int character = first & (0xFF >> (width + 1));
        for (int i = 1; i < width; i++) {
            character = character << 6 | (text[at + i] & 0x3F);
        }
        return fold(character);
    }

    private static int width(byte first) {
        return first >= 0 ? 1 : Integer.numberOfLeadingZeros(~(first << 24));
    }

    /** Lower case, with Greek's two small sigmas as one. */
    private static int fold(int character) {
        return character == 'ς' ? 'σ' : Character.toLowerCase(character);
    }
}
