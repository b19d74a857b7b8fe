package io.cameliceberg.internal.scan.parquet;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.BitSet;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.encryption.NativeEncryptionInputFile;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.io.CloseableIterator;
import org.apache.iceberg.io.EagerInputFile;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.parquet.ParquetBloomRowGroupFilter;
import org.apache.iceberg.parquet.ParquetDictionaryRowGroupFilter;
import org.apache.iceberg.parquet.ParquetMetricsRowGroupFilter;
import org.apache.iceberg.parquet.ParquetValueReader;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.parquet.ParquetReadOptions;
import org.apache.parquet.ParquetRuntimeException;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.crypto.FileDecryptionProperties;
import org.apache.parquet.hadoop.BadConfigurationException;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.io.DelegatingSeekableInputStream;
import org.apache.parquet.io.SeekableInputStream;
import org.apache.parquet.schema.MessageType;
import org.jspecify.annotations.Nullable;

/**
 * The records of one open file, in its order, with one row group in memory at a time. Whatever cannot be read exactly
 * throws {@link UnreadableParquet}.
 */
public final class ParquetRows implements CloseableIterator<Record> {
    /** A file of up to this size is fetched in one request. */
    private static final long SMALL_FILE_BYTES = 1 << 20;

    /**
     * What to read from a file.
     *
     * @param constants the values, by field id, that come from the file's manifest entry
     * @param lossless whether the rows are to replace the file, so that no digit may be dropped
     * @param pruning from a test of the fields whose statistics can be used, to a filter on only those. Row groups with
     *     no match are skipped; the others are read whole
     * @param positions the rows to read, or null for all. With them, the last field of the schema must be {@code _pos}
     */
    public record Request(
            Schema schema,
            @Nullable NameMapping names,
            Map<Integer, ?> constants,
            boolean lossless,
            Function<IntPredicate, Expression> pruning,
            @Nullable BitSet positions) {}

    private final ParquetFileReader file;
    private final Request request;
    private final MessageType stored;
    private final Predicate<BlockMetaData> mayMatch;
    private @Nullable Supplier<Record> reader;
    private int nextGroup;
    private long groupStart;
    private long groupEnd;
    private long rowsLeft;

    private ParquetRows(ParquetFileReader file, Request request) {
        this.file = file;
        this.request = request;
        this.stored = FileSchemas.withIds(file.getFileMetaData().getSchema(), request.names());
        RecordReaders readers = readers();
        file.setRequestedSchema(readers.columns());
        this.mayMatch = filter(request.pruning().apply(readers::isPrunable));
    }

    public static ParquetRows open(InputFile input, Request request) throws IOException {
        ParquetReadOptions.Builder options = ParquetReadOptions.builder(new PlainParquetConfiguration());
        InputFile bytes = input;
        if (input instanceof NativeEncryptionInputFile encrypted) {
            bytes = encrypted.encryptedInputFile();
            options.withDecryption(FileDecryptionProperties.builder()
                    .withFooterKey(
                            ByteBuffers.toByteArray(encrypted.keyMetadata().encryptionKey()))
                    .withAADPrefix(
                            ByteBuffers.toByteArray(encrypted.keyMetadata().aadPrefix()))
                    .build());
        }
        long length = bytes.getLength();
        Source source = new Source(length > SMALL_FILE_BYTES ? bytes : EagerInputFile.of(bytes, length), length);
        ParquetFileReader file = readFooter(source, options.build());
        try {
            return new ParquetRows(file, request);
        } catch (RuntimeException | Error failure) {
            try (file) {
                throw failure;
            }
        }
    }

    private static ParquetFileReader readFooter(Source source, ParquetReadOptions options) throws IOException {
        try {
            return ParquetFileReader.open(source, options);
        } catch (RuntimeException e) {
            // Parquet has no class of exception for a file that ends in the wrong bytes.
            boolean inFile = e instanceof ParquetRuntimeException
                    || String.valueOf(e.getMessage()).contains("is not a Parquet file");
            throw inFile ? new UnreadableParquet(e) : e;
        }
    }

    private RecordReaders readers() {
        return new RecordReaders(stored, request.schema(), request.constants(), request.lossless());
    }

    private Predicate<BlockMetaData> filter(Expression pruning) {
        if (pruning.op() == Expression.Operation.TRUE) {
            return group -> true;
        }
        ParquetMetricsRowGroupFilter statistics = new ParquetMetricsRowGroupFilter(request.schema(), pruning);
        ParquetDictionaryRowGroupFilter dictionaries = new ParquetDictionaryRowGroupFilter(request.schema(), pruning);
        ParquetBloomRowGroupFilter blooms = new ParquetBloomRowGroupFilter(request.schema(), pruning);
        return group -> statistics.shouldRead(stored, group)
                && dictionaries.shouldRead(stored, group, file.getDictionaryReader(group))
                && blooms.shouldRead(stored, group, file.getBloomFilterDataReader(group));
    }

    @Override
    public boolean hasNext() {
        for (; rowsLeft == 0 && nextGroup < file.getRowGroups().size(); nextGroup++) {
            BlockMetaData group = file.getRowGroups().get(nextGroup);
            groupStart = groupEnd;
            groupEnd += group.getRowCount();
            BitSet wanted = wantedInGroup();
            try {
                rowsLeft = wanted == null ? group.getRowCount() : wanted.cardinality();
                rowsLeft = rowsLeft > 0 && mayMatch.test(group) ? rowsLeft : 0;
            } catch (BadConfigurationException noCodec) {
                throw new UnreadableParquet(noCodec);
            }
            // A reader holds on to its pages, which would stay in memory while the next row group is loaded.
            reader = null;
        }
        return rowsLeft > 0;
    }

    /** Null for all rows. */
    private @Nullable BitSet wantedInGroup() {
        BitSet positions = request.positions();
        return positions == null ? null : positions.get(Math.toIntExact(groupStart), Math.toIntExact(groupEnd));
    }

    @Override
    public Record next() {
        if (!hasNext()) {
            throw new NoSuchElementException();
        }
        try {
            if (reader == null) {
                reader = load(nextGroup - 1);
            }
            rowsLeft--;
            return reader.get();
        } catch (ParquetRuntimeException e) {
            // Pages are decoded in memory, so this is no failure of the store.
            throw new UnreadableParquet(e);
        }
    }

    private Supplier<Record> load(int group) {
        try {
            BitSet wanted = wantedInGroup();
            if (wanted == null) {
                PageReadStore pages = file.readRowGroup(group);
                ParquetValueReader<Record> root = readers().root();
                root.setPageSource(pages);
                return () -> root.read(null);
            }
            SparseRowGroup rows = new SparseRowGroup(file, group, readers(), wanted);
            return () -> {
                Record row = rows.next();
                // Iceberg's reader of positions counts only the rows that it has read.
                row.set(row.size() - 1, groupStart + rows.position());
                return row;
            };
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() throws IOException {
        reader = null;
        file.close();
    }

    /** A file of Iceberg's as one of Parquet's. */
    private record Source(InputFile file, long length) implements org.apache.parquet.io.InputFile {
        @Override
        public long getLength() {
            return length;
        }

        @Override
        public SeekableInputStream newStream() {
            org.apache.iceberg.io.SeekableInputStream stream = file.newStream();
            return new DelegatingSeekableInputStream(stream) {
                @Override
                public long getPos() throws IOException {
                    return stream.getPos();
                }

                @Override
                public void seek(long position) throws IOException {
                    stream.seek(position);
                }
            };
        }

        @Override
        public String toString() {
            return file.location();
        }
    }
}
