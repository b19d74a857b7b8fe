package io.cameliceberg.testing;

import io.cameliceberg.internal.storage.LocalFileIO;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;

/** Local files, with a fault on demand inside the thread that writes or reads one. */
public final class FaultyFileIO implements FileIO {
    /** The option that makes an endpoint use it. */
    public static final String OPTION = "&catalogProperty.io-impl=" + FaultyFileIO.class.getName();

    private static final long serialVersionUID = 1L;
    private static final Map<Predicate<String>, Runnable> FAULTS = new ConcurrentHashMap<>();

    private final LocalFileIO files = new LocalFileIO();

    /** Runs the fault once, when the next file whose location matches is opened. */
    public static void once(Predicate<String> location, Runnable fault) {
        FAULTS.put(location, fault);
    }

    private static void open(String location) {
        FAULTS.forEach((matches, fault) -> {
            if (matches.test(location) && FAULTS.remove(matches, fault)) {
                fault.run();
            }
        });
    }

    @Override
    public InputFile newInputFile(String location) {
        open(location);
        return files.newInputFile(location);
    }

    @Override
    public OutputFile newOutputFile(String location) {
        open(location);
        return files.newOutputFile(location);
    }

    @Override
    public void deleteFile(String location) {
        files.deleteFile(location);
    }

    @Override
    public Map<String, String> properties() {
        return Map.of();
    }
}
