package io.cameliceberg.internal.read;

import java.util.function.Supplier;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.FileIO;

/**
 * @param files plans the same files each time, in any order
 * @param io for the files of the latest planning. A catalog that plans a scan may give it credentials of its own
 */
record ScanPlan(Supplier<CloseableIterable<FileScanTask>> files, Supplier<FileIO> io) {}
