package io.cameliceberg.internal.catalog.folder;

import com.fasterxml.jackson.core.JsonParser;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.util.JsonUtil;
import org.jspecify.annotations.Nullable;

/**
 * The files {@code vN.metadata.json} of one table. The one with the highest number is current. The search for it starts
 * at the number in {@code version-hint.text}, which may be stale.
 */
public final class Versions {
    private static final String HINT = "version-hint.text";
    private static final List<String> ENDINGS = List.of(".metadata.json", ".gz.metadata.json", ".metadata.json.gz");
    private static final Pattern NAME = Pattern.compile("v(\\d{1,18})(\\.gz)?\\.metadata\\.json(\\.gz)?");

    record Version(long number, String location) {}

    private final FileIO io;
    private final Folders folders;
    private final String folder;

    Versions(FileIO io, Folders folders, String tableFolder) {
        this.io = io;
        this.folders = folders;
        this.folder = tableFolder + "/metadata";
    }

    /** Null if there is no table. */
    @Nullable
    Version newest(@Nullable Version known) {
        // If the known version has been deleted, its successors may be gone too, so counting up from it would not do.
        Version found = known != null && io.newInputFile(known.location()).exists() ? known : hinted();
        if (found == null) {
            found = all().max(Comparator.comparingLong(Version::number)).orElse(null);
        }
        for (Version next = found; next != null; next = find(next.number() + 1)) {
            found = next;
        }
        return found;
    }

    String location(long number, String ending) {
        return folder + "/v" + number + ending;
    }

    void hint(long number) {
        folders.replace(folder + "/" + HINT, Long.toString(number).getBytes(StandardCharsets.UTF_8));
    }

    /** The oldest go first, so that a failure halfway leaves the table as it was. */
    void deleteAll() {
        all().sorted(Comparator.comparingLong(Version::number)).forEach(version -> delete(version.location()));
        delete(folder + "/" + HINT);
    }

    @Nullable
    String tableUuid(Version version) {
        try {
            return readTableUuid(io, version.location());
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot read " + version.location(), e);
        }
    }

    /** Parses any catalog's metadata file only up to that field. Null for a table from before Iceberg had UUIDs. */
    public static @Nullable String readTableUuid(FileIO io, String location) throws IOException {
        boolean zipped = location.endsWith(".gz") || location.endsWith(".gz.metadata.json");
        try (InputStream file = io.newInputFile(location).newStream();
                JsonParser json = JsonUtil.factory().createParser(zipped ? new GZIPInputStream(file) : file)) {
            json.nextToken();
            for (String field = json.nextFieldName(); field != null; field = json.nextFieldName()) {
                json.nextToken();
                if (field.equals("table-uuid")) {
                    return json.getValueAsString();
                }
                json.skipChildren();
            }
            return null;
        }
    }

    /** Also deletes the checksum file that Hadoop keeps beside a local file. */
    private void delete(String location) {
        io.deleteFile(location);
        if (folders instanceof LocalFolders) {
            io.deleteFile(folder + "/." + location.substring(folder.length() + 1) + ".crc");
        }
    }

    private @Nullable Version hinted() {
        InputFile hint = io.newInputFile(folder + "/" + HINT);
        if (!hint.exists()) {
            return null;
        }
        try (InputStream in = hint.newStream()) {
            return find(Long.parseLong(new String(in.readNBytes(32), StandardCharsets.UTF_8).strip()));
        } catch (IOException | NotFoundException | NumberFormatException beingReplaced) {
            return null;
        }
    }

    private @Nullable Version find(long number) {
        return ENDINGS.stream()
                .map(ending -> new Version(number, location(number, ending)))
                .filter(version -> io.newInputFile(version.location()).exists())
                .findFirst()
                .orElse(null);
    }

    private Stream<Version> all() {
        return folders.files(folder).stream()
                .map(NAME::matcher)
                .filter(Matcher::matches)
                .map(name -> new Version(Long.parseLong(name.group(1)), folder + "/" + name.group()));
    }
}
