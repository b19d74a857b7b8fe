package io.cameliceberg.internal.storage;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Turns a location into a local path. As in Hadoop, nothing is percent-decoded: {@code %} is a plain character. */
public final class LocalPaths {
    /** A scheme has at least two letters, because a single one is a Windows drive. */
    private static final Pattern SCHEME = Pattern.compile("([A-Za-z][A-Za-z0-9+.-]+):");

    private static final Pattern FILE_SCHEME = Pattern.compile("(?i)file:(//(localhost)?(?=/))?(/(?=[a-z]:[/\\\\]))?");

    private LocalPaths() {}

    public static boolean hasScheme(String location) {
        return SCHEME.matcher(location).lookingAt();
    }

    public static boolean hasFileScheme(String location) {
        return FILE_SCHEME.matcher(location).lookingAt();
    }

    public static boolean isLocal(String location) {
        return hasFileScheme(location) || !hasScheme(location);
    }

    public static Path of(String location) {
        Matcher file = FILE_SCHEME.matcher(location);
        if (file.lookingAt()) {
            String path = location.substring(file.end());
            if (path.isEmpty() || (path.startsWith("//") && file.group(1) == null)) {
                throw new InvalidPathException(
                        location, "a file: location needs a path and no host, as in file:///lake");
            }
            return Path.of(path);
        }
        Matcher scheme = SCHEME.matcher(location);
        if (scheme.lookingAt() && location.matches("(?is)(s3[an]?|gs|abfss?|wasbs?):(?!//).*")) {
            throw new IcebergException(
                    ErrorCode.INVALID_OPTION,
                    "Cannot use " + location + ": write " + scheme.group() + "// before the bucket.");
        }
        if (scheme.lookingAt()) {
            throw new IcebergException(
                    ErrorCode.MISSING_DEPENDENCY,
                    "Cannot use " + location + ": there is no FileIO for " + scheme.group()
                            + " locations. Use s3:, gs:, abfss: or file:, or add a FileIO for it and name that"
                            + " in catalogProperty.io-impl.");
        }
        return Path.of(location);
    }
}
