package io.cameliceberg.internal.maintenance;

import java.io.IOException;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether two locations may be one file. Engines spell the scheme and the host of a store in many ways, so only
 * the path counts. Taking two files for one keeps a file too many; the opposite would lose rows.
 */
final class FileLocations {
    private static final Pattern SCHEME_AND_HOST = Pattern.compile("([A-Za-z][A-Za-z0-9+.-]+):(//[^/]*)?");
    private static final Pattern ESCAPES = Pattern.compile("(%\\p{XDigit}{2})+");

    private FileLocations() {}

    /** Equal for all spellings of a file. */
    static String identity(String location) {
        Path local = local(location);
        String path = local == null ? path(location) : realPath(local, location).replace('\\', '/');
        Deque<String> parts = new ArrayDeque<>();
        for (String part : unescaped(path).split("/", -1)) {
            if (part.equals("..")) {
                parts.pollLast();
            } else if (!part.isEmpty() && !part.equals(".")) {
                parts.add(part);
            }
        }
        return String.join("/", parts);
    }

    /** The last part of the identity, with no I/O. */
    static String name(String location) {
        String name = unescaped(location.substring(location.lastIndexOf('/') + 1));
        return name.substring(Math.max(name.lastIndexOf('/'), name.lastIndexOf('\\')) + 1);
    }

    /** Null for a location in a store. */
    static @Nullable Path local(String location) {
        Matcher scheme = SCHEME_AND_HOST.matcher(location);
        try {
            return scheme.lookingAt() && !scheme.group(1).equalsIgnoreCase("file") ? null : Path.of(path(location));
        } catch (InvalidPathException notAPath) {
            return null;
        }
    }

    private static String path(String location) {
        Matcher scheme = SCHEME_AND_HOST.matcher(location);
        return scheme.lookingAt() ? location.substring(scheme.end()) : location;
    }

    /** Follows the links among the file's folders. */
    private static String realPath(Path file, String location) {
        Path absolute = file.toAbsolutePath();
        try {
            Path folder = absolute.getParent();
            return folder == null ? location : folder.toRealPath() + "/" + absolute.getFileName();
        } catch (IOException noSuchFolder) {
            String plain = unescapedOnce(location);
            Path meant = plain.equals(location) ? null : local(plain);
            return meant == null ? absolute.toString() : realPath(meant, plain);
        }
    }

    /** Partition folders have escapes in their names, and a URI has those escaped again. */
    private static String unescaped(String text) {
        String plain = unescapedOnce(text);
        return plain.equals(text) ? text : unescaped(plain);
    }

    private static String unescapedOnce(String text) {
        return text.indexOf('%') < 0
                ? text
                : ESCAPES.matcher(text)
                        .replaceAll(escapes ->
                                Matcher.quoteReplacement(URLDecoder.decode(escapes.group(), StandardCharsets.UTF_8)));
    }
}
