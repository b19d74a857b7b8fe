package io.cameliceberg.internal.commit;

import io.cameliceberg.internal.schema.SchemaDraft;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.avro.file.CodecFactory;
import org.apache.avro.file.DataFileConstants;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.MetricsModes;
import org.apache.iceberg.MetricsUtil;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;
import org.apache.iceberg.types.TypeUtil;

/**
 * Writes the manifests of a very wide table with only those columns in their header that their entries can name: the
 * sources of partitions, and the columns with metrics. Iceberg repeats the whole schema there, uncompressed, which with
 * 2,000 columns is 150 KB beside an entry of 1 KB. A reader sees what it would see in a manifest from before the other
 * columns were added. Iceberg has no setting for this, so the header is replaced as the file is stored.
 */
final class SlimManifests implements FileIO {
    private static final long serialVersionUID = 1L;

    /** About 500 columns. */
    private static final long WIDE_SCHEMA_BYTES = 32 << 10;

    private static final String SCHEMA_KEY = "schema";

    private final FileIO io;
    private final String slimSchema;

    private SlimManifests(FileIO io, String slimSchema) {
        this.io = io;
        this.slimSchema = slimSchema;
    }

    /** The FileIO for the manifests of a commit to this table: for most tables, the one given. */
    static FileIO ifWide(FileIO io, TableMetadata table) {
        boolean applies = SchemaDraft.isManaged(table)
                && !table.properties().containsKey(TableProperties.ENCRYPTION_TABLE_KEY)
                && MetadataBudget.jsonBytes(table.schema().asStruct()) >= WIDE_SCHEMA_BYTES;
        return applies ? new SlimManifests(io, SchemaParser.toJson(namedColumns(table))) : io;
    }

    private static Schema namedColumns(TableMetadata table) {
        Schema schema = table.schema();
        Set<Integer> ids = new HashSet<>();
        table.specs().forEach(spec -> spec.fields().forEach(field -> ids.add(field.sourceId())));
        MetricsConfig metrics = MetricsConfig.from(table.properties(), schema, table.sortOrder());
        for (int id : schema.idToName().keySet()) {
            if (!schema.findType(id).isNestedType()
                    && !MetricsUtil.metricsMode(schema, metrics, id).equals(MetricsModes.None.get())) {
                ids.add(id);
            }
        }
        return new Schema(
                schema.schemaId(), TypeUtil.select(schema.asStruct(), ids).fields());
    }

    @Override
    public OutputFile newOutputFile(String location) {
        OutputFile file = io.newOutputFile(location);
        boolean isManifestList = location.startsWith("snap-", location.lastIndexOf('/') + 1);
        return isManifestList || !location.endsWith(".avro") ? file : new Manifest(file);
    }

    @Override
    public InputFile newInputFile(String location) {
        return io.newInputFile(location);
    }

    @Override
    public InputFile newInputFile(String location, long length) {
        return io.newInputFile(location, length);
    }

    @Override
    public void deleteFile(String location) {
        io.deleteFile(location);
    }

    @Override
    public Map<String, String> properties() {
        return io.properties();
    }

    /** Copies the blocks of entries as they are. */
    private byte[] withSlimHeader(byte[] manifest) throws IOException {
        ByteArrayOutputStream slim = new ByteArrayOutputStream();
        try (DataFileStream<GenericRecord> from =
                        new DataFileStream<>(new ByteArrayInputStream(manifest), new GenericDatumReader<>());
                DataFileWriter<GenericRecord> to = new DataFileWriter<>(new GenericDatumWriter<>())) {
            for (String key : from.getMetaKeys()) {
                if (key.equals(DataFileConstants.CODEC)) {
                    to.setCodec(CodecFactory.fromString(from.getMetaString(key)));
                } else if (!DataFileWriter.isReservedMeta(key)) {
                    to.setMeta(key, key.equals(SCHEMA_KEY) ? slimSchema : from.getMetaString(key));
                }
            }
            to.create(from.getSchema(), slim).appendAllFrom(from, false);
        }
        return slim.toByteArray();
    }

    private final class Manifest implements OutputFile {
        private final OutputFile file;

        Manifest(OutputFile file) {
            this.file = file;
        }

        @Override
        public PositionOutputStream create() {
            return createOrOverwrite();
        }

        @Override
        public PositionOutputStream createOrOverwrite() {
            return new Buffer(file);
        }

        @Override
        public String location() {
            return file.location();
        }

        @Override
        public InputFile toInputFile() {
            return file.toInputFile();
        }
    }

    /** Holds a manifest, of about 8 MB at most, until it is closed. Only then does Iceberg note its length. */
    private final class Buffer extends PositionOutputStream {
        private final OutputFile file;
        private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        private long storedLength = -1;

        Buffer(OutputFile file) {
            this.file = file;
        }

        @Override
        public void write(int b) {
            bytes.write(b);
        }

        @Override
        public void write(byte[] b, int offset, int length) {
            bytes.write(b, offset, length);
        }

        @Override
        public long getPos() {
            return storedLength < 0 ? bytes.size() : storedLength;
        }

        @Override
        public void close() throws IOException {
            if (storedLength < 0) {
                byte[] slim = withSlimHeader(bytes.toByteArray());
                storedLength = slim.length;
                try (PositionOutputStream out = file.createOrOverwrite()) {
                    out.write(slim);
                }
            }
        }
    }
}
