package io.cameliceberg.internal.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cameliceberg.testing.Catalogs;
import java.time.Duration;
import java.util.Map;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.inmemory.InMemoryCatalog;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CatalogOptionsTest {
    @ParameterizedTest
    @CsvSource({
        "           ,                                  ,     , warehouse",
        "lake       ,                                  ,     , catalogUri",
        "s3://b/lake,                                  ,     , catalogUri",
        "file://h/w ,                                  ,     , warehouse",
        "./lake     ,                                  , rest, catalogUri",
        "./lake     ,                                  , flue, catalogType",
        "           , jdbc:postgresql:db?password=HUSH ,     , catalogUri",
        "           , http://me:HUSH@127.0.0.1         ,     , catalogUri",
        "           , http://127.0.0.1?token=HUSH      ,     , catalogUri",
        "           , http://127.0.0.1/HUSH HUSH       ,     , catalogUri"
    })
    void namesTheOptionToCorrectButNoSecret(String warehouse, String uri, String type, String option) {
        assertThatThrownBy(() -> Catalogs.options(null, warehouse, uri, type, Map.of(), Map.of(), Duration.ZERO))
                .hasMessageStartingWith("INVALID_OPTION")
                .hasMessageContaining(option)
                .hasMessageNotContaining("HUSH");
    }

    @Test
    void refusesOptionsThatTheChosenCatalogWouldIgnore() {
        Catalog bean = new InMemoryCatalog();

        assertThatThrownBy(
                        () -> Catalogs.options(bean, null, "http://127.0.0.1", null, Map.of(), Map.of(), Duration.ZERO))
                .hasMessageContainingAll("INVALID_OPTION", "catalog and catalogUri");
        assertThatThrownBy(() ->
                        Catalogs.options(null, "./lake", null, null, Map.of(), Map.of("Realm", "x"), Duration.ZERO))
                .hasMessageContainingAll("INVALID_OPTION", "catalogHeader");
    }

    @Test
    void showsNoSecret() {
        CatalogOptions options = Catalogs.options(
                null, null, "http://127.0.0.1", "REST", Map.of("token", "HUSH"), Map.of("Key", "HUSH"), Duration.ZERO);

        assertThat(options.toString()).contains("http://127.0.0.1").doesNotContain("HUSH");
    }
}
