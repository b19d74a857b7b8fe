package io.cameliceberg.internal.parquet;

import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FileLayoutTest {
    private static final Schema SCHEMA = new Schema(required(1, "id", Types.LongType.get()));

    @TempDir
    Path root;

    @Test
    void fitsOnlyMetadataThatAsksForTheSameFiles() {
        TableFixture table = new TableFixture(root, SCHEMA);
        TableMetadata metadata = table.metadata();
        Schema wider = new Schema(required(1, "id", Types.LongType.get()), optional(2, "n", Types.LongType.get()));

        FileLayout layout = table.layout(metadata);

        assertThat(layout.fits(with(metadata, "comment", "new"))).isTrue();
        assertThat(List.of(
                        table.metadata(),
                        with(metadata, TableProperties.PARQUET_COMPRESSION, "gzip"),
                        metadata.updateLocation("/other"),
                        metadata.updateSchema(wider),
                        metadata.updatePartitionSpec(
                                PartitionSpec.builderFor(SCHEMA).bucket("id", 2).build()),
                        metadata.replaceSortOrder(
                                SortOrder.builderFor(SCHEMA).asc("id").build())))
                .noneMatch(layout::fits);
    }

    @ParameterizedTest
    @CsvSource({
        "write.parquet.compression-codec,brotli",
        "write.parquet.compression-level,23",
        "write.parquet.page-size-bytes,1MB",
        "write.parquet.page-row-limit,0",
        "write.target-file-size-bytes,-1",
    })
    void refusesAPropertyThatItCannotFollow(String key, String value) {
        TableFixture table = new TableFixture(root, SCHEMA);

        assertThatThrownBy(() -> table.layout(with(table.metadata(), key, value)))
                .hasMessageStartingWith("INVALID_OPTION: Cannot write to shop.orders")
                .hasMessageContaining(key + " is " + value);
    }

    @Test
    void letsTheEndpointOverrideACodecThatCannotBeWritten() {
        TableFixture table = new TableFixture(root, SCHEMA);
        table.properties.put(TableProperties.PARQUET_COMPRESSION, "brotli");
        table.properties.put(TableProperties.PARQUET_COMPRESSION_LEVEL, "11");
        table.compression = Compression.GZIP;

        assertThat(table.read(table.write(List.of(table.row(1L)), 1))).containsExactly(table.row(1L));
    }

    @Test
    void refusesAnEncryptedTable() {
        TableFixture table = new TableFixture(root, SCHEMA);
        table.properties.put(TableProperties.ENCRYPTION_TABLE_KEY, "key");

        assertThatThrownBy(table::writer)
                .hasMessageStartingWith("INVALID_OPTION")
                .hasMessageContaining("encrypted");
    }

    private static TableMetadata with(TableMetadata metadata, String key, String value) {
        return TableMetadata.buildFrom(metadata)
                .setProperties(Map.of(key, value))
                .build();
    }
}
