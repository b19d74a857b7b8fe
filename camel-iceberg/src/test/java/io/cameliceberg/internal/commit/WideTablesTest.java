package io.cameliceberg.internal.commit;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.junit.jupiter.api.Test;

/** The metadata of tables with many columns and many schemas stays small. */
class WideTablesTest extends LakeTest {
    private static final String EXPIRE = "iceberg:ns.t?operation=expireSnapshots&maxSnapshotAge=1ms&minSnapshots=1";

    private static byte[] row(int id, int columns, String prefix) {
        return json(IntStream.range(0, columns)
                .mapToObj(n -> "'" + prefix + n + "':1")
                .collect(Collectors.joining(",", "{", ",'id':" + id + "}")));
    }

    /** Each row brings a schema of 200 KB. */
    private void growSchemas(String uri, int rows) {
        for (int id = 0; id < rows; id++) {
            lake.write(uri + "&autoCompact=false", row(id, 200 + id, "n".repeat(950)));
        }
    }

    private List<String> metadataFiles() {
        return Lake.filesUnder(folder).stream()
                .map(Path::toString)
                .filter(name -> name.endsWith(".metadata.json"))
                .toList();
    }

    @Test
    void compressesLargeMetadataFilesAndKeepsFewer() {
        growSchemas(EVOLVE, 18);

        assertThat(metadataFiles()).hasSize(6).allMatch(name -> name.endsWith(".gz.metadata.json"));
        assertThat(lake.ids("ns.t")).isEqualTo(LongStream.range(0, 18).boxed().toList());

        lake.write(EXPIRE, null);
        lake.write(EVOLVE, json("{'id':18}"));

        assertThat(lake.table("ns.t").properties()).containsEntry(TableProperties.METADATA_PREVIOUS_VERSIONS_MAX, "50");
    }

    @Test
    void leavesTheUsersOwnSettingsAlone() {
        growSchemas(
                EVOLVE + "&tableProperty.write.metadata.previous-versions-max=100"
                        + "&tableProperty.write.metadata.compression-codec=none",
                12);

        assertThat(metadataFiles()).hasSize(24).noneMatch(name -> name.endsWith(".gz.metadata.json"));
    }

    @Test
    void keepsTheEndingOfAHadoopCatalogsFiles() {
        growSchemas(EVOLVE + "&catalogType=hadoop&warehouse=" + folder.resolve("plain"), 12);

        assertThat(metadataFiles()).hasSize(7).noneMatch(name -> name.endsWith(".gz.metadata.json"));
    }

    @Test
    void namesOnlyPartitionSourcesAndColumnsWithMetricsInAManifest() throws IOException {
        String uri = EVOLVE + "&operation=upsert&keys=id&partitionSpec=bucket(2, id)";
        for (int id : List.of(1, 2, 3, 1)) {
            lake.write(uri, row(id, 600, "c"));
        }
        Table table = lake.table("ns.t");

        assertThat(table.currentSnapshot().deleteManifests(table.io())).isNotEmpty();
        for (ManifestFile manifest : table.currentSnapshot().allManifests(table.io())) {
            Path file = Path.of(manifest.path().replaceFirst("^file:", ""));
            assertThat(Files.size(file)).isEqualTo(manifest.length()).isLessThan(20_000);
            try (InputStream in = Files.newInputStream(file);
                    var avro = new DataFileStream<>(in, new GenericDatumReader<>())) {
                Schema header = SchemaParser.fromJson(avro.getMetaString("schema"));
                assertThat(header.columns())
                        .hasSize(101)
                        .contains(table.schema().findField("id"));
            }
        }
        ManifestFile newest = table.currentSnapshot().dataManifests(table.io()).get(0);
        assertThat(ManifestFiles.read(newest, table.io(), null))
                .as("read by its header alone")
                .singleElement()
                .satisfies(file -> assertThat(file.lowerBounds()).hasSize(100));
        lake.write("iceberg:ns.t?operation=compact", null);
        assertThat(lake.ids("ns.t")).containsExactlyInAnyOrder(1L, 2L, 3L);
    }

    @Test
    void removesTheSchemasThatNoSnapshotUses() {
        lake.write(EVOLVE, json("{'id':1}"));
        lake.write(EVOLVE, json("{'id':2,'a':1}"));
        Table table = lake.table("ns.t");
        table.manageSnapshots()
                .createTag("kept", table.currentSnapshot().snapshotId())
                .commit();
        lake.write(EVOLVE, json("{'id':3,'b':1}"));
        lake.write(EVOLVE, json("{'id':4,'c':1}"));

        lake.write(EXPIRE, null);

        assertThat(lake.table("ns.t").schemas()).containsOnlyKeys(1, 3);
        assertThat(lake.ids("ns.t")).containsExactlyInAnyOrder(1L, 2L, 3L, 4L);
    }

    @Test
    void keepsTheSchemaOfADroppedColumnThatAnEqualityDeleteNames() {
        lake.write(CREATE, json("{'id':1,'k':'a'} {'id':2,'k':'b'}"));
        lake.write("iceberg:ns.t?operation=delete&keys=k&deleteMode=equality&autoCompact=false", json("{'k':'a'}"));
        lake.table("ns.t")
                .updateSchema()
                .setIdentifierFields()
                .deleteColumn("k")
                .commit();
        lake.write(CREATE + "&autoCompact=false", json("{'id':3}"));

        lake.write(EXPIRE, null);

        assertThat(lake.table("ns.t").snapshots()).hasSize(1);
        assertThat(lake.write("iceberg:ns.t?operation=read", null).getMessage().getBody())
                .isEqualTo(List.of(Map.of("id", 2L), Map.of("id", 3L)));
    }
}
