package io.cameliceberg.internal.format.parquet;

import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.internal.column.RowBlock;
import io.cameliceberg.internal.format.BodyOptions;
import io.cameliceberg.internal.format.BodyReader;
import io.cameliceberg.internal.format.ReadLimits;
import io.cameliceberg.internal.format.Row;
import io.cameliceberg.internal.format.RowFault;
import io.cameliceberg.internal.row.ColumnCopier;
import io.cameliceberg.internal.row.NumberFormat;
import io.cameliceberg.internal.row.NumberWidth;
import io.cameliceberg.internal.row.Retype;
import io.cameliceberg.internal.row.RetypeRules;
import io.cameliceberg.internal.row.RowWriter;
import io.cameliceberg.internal.row.TimeFormats;
import io.cameliceberg.internal.row.ValueOptions;
import io.cameliceberg.internal.schema.DeclaredColumns;
import io.cameliceberg.internal.syntax.ColumnDeclaration;
import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;

/** Random files give the same rows a column at a time, as tokens, and as a file that another engine has added. */
class ParquetPropertyTest extends LakeTest {
    private static final int SEEDS = Integer.getInteger("seeds", 150);
    private static final ValueOptions VALUES = new ValueOptions(
            ValueOptions.Unknown.REJECT, false, false, TimeFormats.ISO, NumberFormat.PLAIN, List.of(), false);

    @Test
    void storesAndRefusesTheSameByColumnsAsByTokens() throws IOException {
        int copiedRows = 0;
        int badRows = 0;
        for (int seed = 0; seed < SEEDS; seed++) {
            RandomParquet random = new RandomParquet(new Random(seed), 200, true);
            byte[] file = random.file.bytes(folder);
            Load tokens = new Load(file, schemaOf(random.columns), false);
            Load columns = new Load(file, schemaOf(random.columns), true);

            assertThat(columns.faults).as("seed %d", seed).isEqualTo(tokens.faults);
            assertThat(columns.stored).as("seed %d", seed).isEqualTo(tokens.stored);
            assertThat(columns.widths).as("seed %d", seed).isEqualTo(tokens.widths);
            copiedRows += columns.copiedRows;
            badRows += columns.faults.size();
        }
        assertThat(copiedRows).isGreaterThan(SEEDS * 100);
        assertThat(badRows).isGreaterThan(SEEDS * 10);
    }

    @Test
    void landsWhatTheSameFileReadsAsOnceItIsAddedToATable() throws IOException {
        for (int seed = 0; seed < SEEDS / 10; seed++) {
            RandomParquet random = new RandomParquet(new Random(seed), 100, false);
            random.file.addTo(lake.create("ns.added" + seed, schemaOf(random.columns), 3));
            lake.create("ns.sent" + seed, schemaOf(random.columns), 3);

            lake.write("iceberg:ns.sent" + seed, random.file.bytes(folder));

            assertThat(read("ns.sent" + seed)).as("seed %d", seed).hasSize(100).isEqualTo(read("ns.added" + seed));
        }
    }

    @Test
    void replaysDeadLettersAsTheValuesThatTheFileHas() throws IOException {
        for (int seed = 0; seed < SEEDS / 15; seed++) {
            RandomParquet random = new RandomParquet(new Random(-seed), 30, false);
            byte[] file = random.file.bytes(folder);
            lake.create("ns.direct" + seed, schemaOf(random.columns), 3);
            lake.write("iceberg:ns.direct" + seed, file);
            lake.create("ns.t" + seed, schemaOf(random.columns + ", missing long not null"), 3);
            lake.letters.clear();

            lake.write("iceberg:ns.t" + seed + "?" + Lake.LETTERS, file);
            lake.create("ns.replayed" + seed, schemaOf(random.columns), 3);
            lake.write("iceberg:ns.replayed" + seed, List.copyOf(lake.letters));

            assertThat(read("ns.replayed" + seed))
                    .as("seed %d", seed)
                    .hasSize(30)
                    .isEqualTo(read("ns.direct" + seed));
        }
    }

    private String[] read(String table) {
        return lake.write("iceberg:" + table + "?operation=read&outputType=jsonLines", null)
                .getMessage()
                .getBody(String.class)
                .split("\n");
    }

    private static Schema schemaOf(String columns) {
        Types.StructType struct = DeclaredColumns.toStruct(ColumnDeclaration.parseAll(columns));
        return new Schema(TypeUtil.assignFreshIds(struct, new AtomicInteger()::incrementAndGet)
                .asStructType()
                .fields());
    }

    /** The rows of a file in column buffers, and all that was said about them on the way. */
    private static final class Load implements RetypeRules {
        final List<String> faults = new ArrayList<>();
        final Map<String, NumberWidth> widths = new HashMap<>();
        final ByteBuffer stored;
        int copiedRows;

        Load(byte[] file, Schema schema, boolean copies) throws IOException {
            RowWriter writer = new RowWriter(schema, VALUES);
            RowBlock block = writer.block();
            try (BodyReader body = new BodyReader(ReadLimits.HIGHEST, any -> any, null)) {
                body.readAs(new BodyOptions(BodyOptions.Format.PARQUET, BodyOptions.Csv.DEFAULTS, Path.of("")));
                body.open(file);
                ColumnCopier copier = null;
                for (Row row = body.next(); row != null; row = body.next()) {
                    write(row, writer);
                    copier = copier == null ? new ColumnCopier(body.parquet(), schema, VALUES) : copier;
                    for (int count = 1; copies && count > 0; copiedRows += count) {
                        count = copier.copy(block, 64 << 10, this);
                    }
                }
            }
            stored = ByteBuffer.allocate(block.serializedBytes());
            block.writeTo(stored);
            stored.flip();
        }

        private void write(Row row, RowWriter writer) {
            try {
                if (row.fault() != null) {
                    throw row.fault();
                }
                assertThat(writer.write(row.tokens(), false, this)).isNull();
            } catch (RowFault fault) {
                faults.add(writer.block().rows() + ": " + fault.getMessage());
            }
        }

        @Override
        public String refusal(Retype retype) {
            return "";
        }

        @Override
        public void noteNumbers(Types.NestedField field, String column, NumberWidth width) {
            widths.merge(column, width, NumberWidth::union);
        }
    }
}
