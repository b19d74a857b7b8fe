package io.cameliceberg.internal.catalog;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.internal.storage.LocalFileIO;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import org.apache.iceberg.catalog.TableIdentifier;

/**
 * Checks table names. A name may come from a message, and a catalog turns it into a path, so each of its parts must be
 * one plain folder name. A part may hold no dot, which rules out both {@code ..} and {@code catalog.db}.
 */
public final class TableNames {
    private static final int MAX_PART_BYTES = 255;
    private static final int MAX_NAME_BYTES = 768;
    private static final int SHOWN_CHARACTERS = 80;

    private TableNames() {}

    /** Throws {@code INVALID_TABLE_NAME} unless the name is safe. */
    public static void check(TableIdentifier id) {
        if (!id.hasNamespace()) {
            throw invalid(id, "it has no namespace. Write it as namespace.table.");
        }
        for (String level : id.namespace().levels()) {
            checkPart(id, level);
        }
        checkPart(id, id.name());
        if (bytes(id.toString()) > MAX_NAME_BYTES) {
            throw invalid(id, "it is longer than " + MAX_NAME_BYTES + " bytes. Shorten it.");
        }
    }

    /** Where a new table goes under the option {@code tableLocation}. */
    public static String location(String prefix, TableIdentifier id) {
        check(id);
        String location = prefix + String.join("/", id.namespace().levels()) + "/" + id.name();
        if (LocalFileIO.hasScheme(prefix) && !LocalFileIO.hasFileScheme(prefix)) {
            return location;
        }
        // A relative location would mean another folder to every other reader.
        Path path = LocalFileIO.toPath(LocalFileIO.hasScheme(prefix) ? location : "file:" + location);
        return path.isAbsolute() ? location : path.toAbsolutePath().normalize().toString();
    }

    private static void checkPart(TableIdentifier id, String part) {
        if (part.isEmpty()) {
            throw invalid(id, "a part of it is empty.");
        }
        if (part.codePoints().anyMatch(c -> c == '.' || c == '/' || c == '\\' || isUnprintable(c))) {
            throw invalid(id, "a part of it has a dot, a slash, a backslash or a control character. Remove it.");
        }
        if (bytes(part) > MAX_PART_BYTES) {
            throw invalid(id, "a part of it is longer than " + MAX_PART_BYTES + " bytes. Shorten it.");
        }
    }

    private static boolean isUnprintable(int codePoint) {
        return Character.isISOControl(codePoint) || Character.getType(codePoint) == Character.SURROGATE;
    }

    private static int bytes(String text) {
        return text.getBytes(StandardCharsets.UTF_8).length;
    }

    static IcebergException invalid(TableIdentifier id, String reason) {
        StringBuilder shown = new StringBuilder();
        id.toString()
                .codePoints()
                .limit(SHOWN_CHARACTERS)
                .forEach(c -> shown.appendCodePoint(isUnprintable(c) ? '?' : c));
        if (shown.length() < id.toString().length()) {
            shown.append("...");
        }
        return new IcebergException(ErrorCode.INVALID_TABLE_NAME, "Cannot use the table name " + shown + ": " + reason);
    }
}
