package io.cameliceberg.internal.camel.options;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.cameliceberg.IcebergComponent;
import io.cameliceberg.IcebergConstants;
import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.error.IcebergException;
import io.cameliceberg.testing.LakeTest;
import io.cameliceberg.testing.Tables;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.camel.Exchange;
import org.apache.camel.main.Main;
import org.apache.camel.util.ObjectHelper;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.IcebergGenerics;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class OptionsTest extends LakeTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "autoCreat=true",
                "autoCreate=yes",
                "autoCreate=true&autoCreate=false",
                "operation=mingle",
                "maxInFlight=0",
                "maxInFlight=4h",
                "maxDepth=1001",
                "maxRowBytes=32m",
                "maxRowBytes=1GiB",
                "targetFileSize=0",
                "writeTimeout=soon",
                "idempotencyWindow=7",
                "batchCount=-1",
                "batchBytes=1MB",
                "batchPeriod=soon",
                "batchCheck=${nonsense} ==",
                "batchProcessor=#missing",
                "waitForCommit=maybe",
                "delivery=once",
                "delivery=exactlyOnce&waitForCommit=true",
                "delivery=exactlyOnce&idempotencyKey=${header.k}",
                "requestTimeout=-1s",
                "compression=brotli",
                "formatVersion=1",
                "numbers=int",
                "unknownFields=drop",
                "epochUnit=days",
                "timeZone=Mars/Olympus",
                "dateFormat=dd/mm/yyyy",
                "dateFormat=YYYY-MM-dd",
                "timestampFormat=dd/MM/yyyy hh:mm",
                "groupingSeparator=.",
                "decimalSeparator=,,",
                "columns=id lung",
                "columns=v variant&autoCreate=true",
                "strictColumns=true",
                "strictColumns=true&columns=id int&schemaEvolution=true",
                "partitionSpec=day(",
                "sortOrder=a sideways",
                "tableField=kind",
                "allowedTables=[",
                "column.x=${nonsense}",
                "idempotencyKey=${header.k",
                "idempotencyWindow=0&idempotencyKey=k",
                "deadLetterUri=nowhere:x",
                "deadLetterTable=dead",
                "deadLetterTable=ns.t",
                "deadLetterTable=ns.dead&deadLetterUri=log:x",
                "snapshotProperty.total-records=1",
                "tableProperty=x",
                "maxBufferBytes=1MiB",
                "warehouse=lake",
                "warehouse=s3://bucket/lake",
                "warehouse=./${header.x}",
                "catalog=#missing",
                "catalogUri=ftp://127.0.0.1",
                "commitRetries=-1"
            })
    void failsTheStartOfARouteAndNamesTheOption(String options) {
        IcebergException failure = startFailure("iceberg:ns.t?" + options);

        assertThat(failure.code()).isEqualTo(ErrorCode.INVALID_OPTION);
        assertThat(failure).hasMessageContaining(options.substring(0, options.indexOf('=')));
    }

    @ParameterizedTest
    @ValueSource(strings = {"orders", "ns.", ".t", "a..t", "ns/x.t", "${header.table}", "ns.t?allowedTables=other"})
    void failsTheStartOfARouteThatCanNameNoTable(String path) {
        assertThat(startFailure("iceberg:" + path).code()).isEqualTo(ErrorCode.INVALID_TABLE_NAME);
    }

    private IcebergException startFailure(String uri) {
        Throwable failure = catchThrowable(
                () -> lake.routes(routes -> routes.from("direct:in").to(uri)));
        assertThat(failure).isNotNull();
        return ObjectHelper.getException(IcebergException.class, failure);
    }

    @ParameterizedTest
    @CsvSource({"500ms,500", "30s,30000", "1h30m,5400000", "7d,604800000", "0,0", "'',0"})
    void readsDurations(String text, long millis) {
        assertThat(OptionValues.duration("x", text).toMillis()).isEqualTo(millis);
    }

    @ParameterizedTest
    @CsvSource({"1048576,1048576", "64KiB,65536", "32mib,33554432", "2 GiB,2147483648"})
    void readsSizes(String text, long bytes) {
        assertThat(OptionValues.size("x", text, 1, Long.MAX_VALUE)).isEqualTo(bytes);
    }

    @Test
    void takesEveryOptionFromTheComponentsProperties() throws Exception {
        Main main = new Main();
        Map.of(
                        "warehouse", folder.resolve("lake").toString(),
                        "auto-create", "true",
                        "maxBufferBytes", "8MiB",
                        "tableField", "unused",
                        "allowedTables", "unused",
                        "tableProperty[write.format.default]", "parquet",
                        "tableProperty.owner", "component",
                        "table-property[team.name]", "component",
                        "snapshotProperty.job", "nightly")
                .forEach((name, value) -> main.addProperty("camel.component.iceberg." + name, value));
        main.start();
        try {
            main.getCamelTemplate().sendBody("iceberg:ns.t?tableProperty.owner=endpoint", Map.of("id", 1));
            assertThat(main.getCamelContext()
                            .getComponent("iceberg", IcebergComponent.class)
                            .runtime()
                            .get()
                            .memory()
                            .maxBufferBytes())
                    .isEqualTo(8 << 20);
        } finally {
            main.stop();
        }

        Table table = lake.table("ns.t");
        assertThat(table.properties())
                .containsAllEntriesOf(
                        Map.of("write.format.default", "parquet", "owner", "endpoint", "team.name", "component"));
        assertThat(table.currentSnapshot().summary()).containsEntry("job", "nightly");
    }

    @Test
    void givesAnEndpointWithItsOwnCatalogNoneOfTheComponents() {
        lake.component.getConfiguration().getCatalogHeader().put("X-Key", "inherited");
        lake.camel.getRegistry().bind("mine", lake.catalog());

        lake.write(CREATE + "&catalog=#mine", json("{'id':1}"));
        lake.camel.stop();

        assertThat(lake.ids("ns.t")).as("the bean is still open").containsExactly(1L);
    }

    @Test
    void showsNoSecretInTheUriOrInAFailedStart() {
        String uri =
                "iceberg:ns.t?catalogUri=http://127.0.0.1:1&catalogHeader.X-Key=marker&catalogProperty.credential=RAW(marker)";
        List<String> shown = new ArrayList<>(List.of(lake.camel.getEndpoint(uri).toString()));

        for (String fault : List.of("&typo=1", "&maxDepth=0", "&catalogHeader=marker")) {
            Throwable failure = catchThrowable(() -> lake.routes(
                    routes -> routes.from("direct:in" + fault.length()).to(uri + fault)));
            ObjectHelper.createExceptionIterable(failure).forEach(cause -> shown.add(cause.getMessage()));
        }

        assertThat(shown).hasSizeGreaterThan(4).noneMatch(text -> text.contains("marker"));
    }

    @Test
    void writesToTheBranchWithTheCodecAndFileSize() {
        lake.write(CREATE, json("{'id':0}"));
        String rows =
                IntStream.range(0, 50_000).mapToObj(id -> "{'id':" + id + "}").collect(Collectors.joining());

        Exchange written =
                lake.write(CREATE + "&branch=audit&compression=uncompressed&targetFileSize=64KiB", json(rows));

        Table table = lake.table("ns.t");
        long snapshot = table.refs().get("audit").snapshotId();
        assertThat(lake.ids("ns.t")).containsExactly(0L);
        assertThat(Tables.list(IcebergGenerics.read(table).useSnapshot(snapshot).build()))
                .hasSize(50_001);
        assertThat(Integer.parseInt(table.snapshot(snapshot).summary().get("added-data-files")))
                .isBetween(5, 9);
        assertThat(written.getMessage().getHeaders())
                .containsEntry(IcebergConstants.TABLE, "ns.t")
                .containsEntry(IcebergConstants.SNAPSHOT_ID, snapshot)
                .containsEntry(IcebergConstants.SNAPSHOT_IDS, Map.of("ns.t", snapshot));
    }

    @Test
    void callsOnlyFailuresOfTheOutsideRetryable() {
        assertThat(List.of(ErrorCode.values()))
                .filteredOn(code -> new IcebergException(code, "").retryable())
                .map(ErrorCode::name)
                .containsExactly(
                        "CATALOG_UNAVAILABLE",
                        "STORAGE_UNAVAILABLE",
                        "REGISTRY_UNAVAILABLE",
                        "COMMIT_CONFLICT",
                        "TIMEOUT");
        assertThat(List.of(ErrorCode.values()))
                .filteredOn(code -> new IcebergException(code, "").isRowError())
                .map(ErrorCode::name)
                .containsExactly(
                        "INVALID_ROW",
                        "TYPE_MISMATCH",
                        "MISSING_VALUE",
                        "UNKNOWN_FIELD",
                        "LIMIT_EXCEEDED",
                        "INVALID_TABLE_NAME");
    }
}
