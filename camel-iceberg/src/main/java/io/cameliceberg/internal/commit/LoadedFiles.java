package io.cameliceberg.internal.commit;

import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.Stream;

/**
 * The source files whose rows a snapshot added, as its summary lists them. The summary is part of the table's metadata,
 * so it holds only as many names as fit in {@value #MAX_CHARS} characters.
 *
 * @param count of all the files, named or not
 */
public record LoadedFiles(List<String> names, int count) {
    /** The paths, separated by commas. A comma in one is {@code %2C}, and a percent sign {@code %25}. */
    private static final String NAMES = "camel-iceberg.files";

    private static final String COUNT = "camel-iceberg.file-count";
    private static final int MAX_CHARS = 4000;

    /** The entries for the summary of a snapshot that stores these marks. */
    static Map<String, String> summary(List<MarkUpdate> marks) {
        List<String> names = marks.stream()
                .map(mark -> mark.place.file())
                .distinct()
                .map(file -> file.name().replace("%", "%25").replace(",", "%2C"))
                .toList();
        if (names.isEmpty()) {
            return Map.of();
        }
        StringJoiner listed = new StringJoiner(",");
        for (String name : names) {
            if (listed.length() + name.length() < MAX_CHARS) {
                listed.add(name);
            }
        }
        return Map.of(NAMES, listed.toString(), COUNT, Integer.toString(names.size()));
    }

    public static LoadedFiles in(Map<String, String> summary) {
        List<String> names = Stream.of(summary.getOrDefault(NAMES, "").split(",", -1))
                .filter(name -> !name.isEmpty())
                .map(name -> name.replace("%2C", ",").replace("%25", "%"))
                .toList();
        String count = summary.getOrDefault(COUNT, "");
        return new LoadedFiles(names, count.matches("\\d{1,9}") ? Integer.parseInt(count) : names.size());
    }
}
