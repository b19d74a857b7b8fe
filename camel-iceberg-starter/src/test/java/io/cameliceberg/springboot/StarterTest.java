package io.cameliceberg.springboot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cameliceberg.IcebergComponent;
import io.cameliceberg.IcebergConfiguration;
import io.cameliceberg.internal.storage.LocalFileIO;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.camel.CamelContext;
import org.apache.camel.ProducerTemplate;
import org.apache.camel.spi.PropertyConfigurerGetter;
import org.apache.camel.spring.boot.CamelAutoConfiguration;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.configurationmetadata.ConfigurationMetadataProperty;
import org.springframework.boot.configurationmetadata.ConfigurationMetadataRepositoryJsonBuilder;
import org.springframework.boot.configurationmetadata.ValueHint;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.core.env.SystemEnvironmentPropertySource;

class StarterTest {
    private static final String PREFIX = "camel.component.iceberg.";
    private static final TableIdentifier ORDERS = TableIdentifier.of("shop", "orders");

    @TempDir
    Path folder;

    private static ApplicationContextRunner application(String... options) {
        return new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(CamelAutoConfiguration.class, IcebergAutoConfiguration.class))
                .withPropertyValues(
                        List.of(options).stream().map(option -> PREFIX + option).toArray(String[]::new));
    }

    private static ApplicationContextRunner withVariables(Map<String, Object> variables) {
        return application()
                .withInitializer(context -> context.getEnvironment()
                        .getPropertySources()
                        .addFirst(new SystemEnvironmentPropertySource("test-systemEnvironment", variables)));
    }

    private static IcebergComponent component(ApplicationContext context) {
        return context.getBean(CamelContext.class).getComponent("iceberg", IcebergComponent.class);
    }

    private static void write(ApplicationContext context, String options) {
        context.getBean(ProducerTemplate.class)
                .sendBodyAndHeader("iceberg:shop.orders?autoCreate=true" + options, "{\"id\":1}", "kind", "web");
    }

    private JdbcCatalog catalog(String name) {
        Path warehouse = folder.resolve(name);
        warehouse.toFile().mkdirs();
        JdbcCatalog catalog = new JdbcCatalog(properties -> new LocalFileIO(), null, true);
        catalog.initialize(
                "default",
                Map.of("uri", "jdbc:sqlite:" + warehouse.resolve("catalog.db"), "warehouse", "file:" + warehouse));
        return catalog;
    }

    private static List<String> rows(Table table) throws IOException {
        List<String> rows = new ArrayList<>();
        try (CloseableIterable<Record> records = IcebergGenerics.read(table).build()) {
            records.forEach(row -> rows.add(row.toString()));
        }
        return rows;
    }

    private static Map<String, ConfigurationMetadataProperty> completions() throws IOException {
        try (InputStream json = Path.of("target/classes/META-INF/spring-configuration-metadata.json")
                .toUri()
                .toURL()
                .openStream()) {
            return ConfigurationMetadataRepositoryJsonBuilder.create(json)
                    .build()
                    .getAllProperties();
        }
    }

    @Test
    void setsEveryOptionUnderTheNameThatIdesComplete() throws IOException {
        Map<String, ConfigurationMetadataProperty> completions = completions();
        Map<String, Object> expected = new HashMap<>();
        List<String> properties = new ArrayList<>();
        for (Option option : Option.all()) {
            ConfigurationMetadataProperty completion = completions.get(option.property());
            assertThat(completion.getDescription()).isNotBlank();
            Object value = switch (option.kind()) {
                case TEXT -> "a&b+c%2F " + option.name();
                case FLAG -> !Boolean.TRUE.equals(completion.getDefaultValue());
                case WHOLE_NUMBER -> 77;
                case ENTRIES -> Map.of("X-a.b_c", "1");
                case BEAN -> null;
            };
            if (value != null) {
                expected.put(option.name(), value);
                properties.add(completion.getId() + (value instanceof Map ? ".X-a.b_c=1" : "=" + value));
            }
        }
        assertThat(expected).containsKeys("warehouse", "maxBufferBytes", "tableProperty", "maxTables", "autoCreate");

        application().withPropertyValues(properties.toArray(String[]::new)).run(context -> {
            IcebergComponent component = component(context);
            PropertyConfigurerGetter options = (PropertyConfigurerGetter) component.getComponentPropertyConfigurer();
            expected.forEach((name, value) -> assertThat(options.getOptionValue(component, name, false))
                    .as(name)
                    .hasToString(value.toString()));
        });
    }

    @Test
    void completesValuesAndBeans() throws IOException {
        Map<String, ConfigurationMetadataProperty> completions = completions();

        assertThat(completions.get(PREFIX + "numbers").getHints().getValueHints())
                .map(ValueHint::getValue)
                .containsExactly("auto", "double");
        assertThat(completions.get(PREFIX + "max-tables").getDefaultValue()).isEqualTo(1000);
        assertThat(completions.get(PREFIX + "catalog").getHints().getValueProviders())
                .singleElement()
                .satisfies(provider ->
                        assertThat(provider.getParameters()).containsEntry("target", Catalog.class.getName()));
    }

    @Test
    void takesEachOfSpringsForms() {
        withVariables(Map.of(
                        "CAMEL_COMPONENT_ICEBERG_SCHEMA_EVOLUTION", "true",
                        "CAMEL_COMPONENT_ICEBERG_BATCHPERIOD", "5s",
                        "CAMEL_COMPONENT_ICEBERG_TABLEPROPERTY_OWNER", "Sales"))
                .withPropertyValues(
                        PREFIX + "partitionSpec=day(ts)",
                        PREFIX + "sort_order=id",
                        PREFIX + "batch-count=",
                        PREFIX + "catalog=",
                        PREFIX + "column[Order Date]=$simple{date:now:yyyy}",
                        PREFIX + "branch=${stage}-{{stage}}",
                        "stage=audit")
                .run(context -> {
                    IcebergConfiguration options = component(context).getConfiguration();
                    assertThat(options.isSchemaEvolution()).isTrue();
                    assertThat(options.getBatchPeriod()).isEqualTo("5s");
                    assertThat(options.getTableProperty()).isEqualTo(Map.of("owner", "Sales"));
                    assertThat(options.getPartitionSpec()).isEqualTo("day(ts)");
                    assertThat(options.getSortOrder()).isEqualTo("id");
                    assertThat(options.getBatchCount()).isZero();
                    assertThat(options.getColumn()).isEqualTo(Map.of("Order Date", "$simple{date:now:yyyy}"));
                    assertThat(options.getBranch()).isEqualTo("audit-audit");
                });
    }

    @ParameterizedTest
    @ValueSource(strings = {"partition-spek", "partition.spec", "columns[0]", "table-property", "warehouse.path"})
    void failsTheStartOnANameThatIsNoOption(String name) {
        application(name + "=hunter2")
                .run(context -> assertThat(context)
                        .getFailure()
                        .rootCause()
                        .hasMessageStartingWith("INVALID_OPTION")
                        .hasMessageContaining(PREFIX + name)
                        .hasMessageNotContaining("hunter2"));
    }

    @Test
    void failsTheStartOnAMisspeltVariableOrABadNumber() {
        withVariables(Map.of("CAMEL_COMPONENT_ICEBERG_WARHOUSE", "./lake"))
                .run(context -> assertThat(context).getFailure().hasStackTraceContaining(PREFIX + "warhouse"));
        application("max-tables=4h")
                .run(context -> assertThat(context).getFailure().hasStackTraceContaining(PREFIX + "max-tables"));
    }

    @Test
    void writesToALoneCatalogBeanUnlessTheEndpointNamesACatalog() {
        application("column.source=$simple{header.kind}&50%+")
                .withBean("lake", Catalog.class, () -> catalog("bean"))
                .run(context -> {
                    write(context, "");
                    write(context, "&warehouse=" + folder.resolve("own"));

                    assertThat(rows(context.getBean(Catalog.class).loadTable(ORDERS)))
                            .containsExactly("Record(1, web&50%+)");
                    try (JdbcCatalog own = catalog("own")) {
                        assertThat(rows(own.loadTable(ORDERS))).hasSize(1);
                    }
                });
    }

    @Test
    void passesOverTheBeanWhenTheComponentNamesACatalog() {
        application("warehouse=" + folder.resolve("own"))
                .withBean("lake", Catalog.class, () -> catalog("bean"))
                .run(context -> {
                    write(context, "");

                    assertThat(context.getBean(Catalog.class).tableExists(ORDERS))
                            .isFalse();
                    assertThat(folder.resolve("own/shop/orders")).isDirectory();
                });
    }

    @Test
    void picksOneOfTwoCatalogBeansOnlyByName() {
        ApplicationContextRunner two = application()
                .withBean("first", Catalog.class, () -> catalog("first"))
                .withBean("second", Catalog.class, () -> catalog("second"));

        two.run(context -> assertThatThrownBy(() -> write(context, "")).hasStackTraceContaining("INVALID_OPTION"));
        two.withPropertyValues(PREFIX + "catalog=third")
                .run(context -> assertThatThrownBy(() -> write(context, ""))
                        .hasStackTraceContaining(PREFIX + "catalog must name a bean"));
        for (String reference : List.of("second", "#second", "#bean:second")) {
            two.withPropertyValues(PREFIX + "catalog=" + reference)
                    .run(context -> assertThat(
                                    component(context).getConfiguration().getCatalog())
                            .isSameAs(context.getBean("second")));
        }
    }

    @Test
    void laysOptionsOverAConfigurationBean() {
        application("configuration=base", "auto-create=true")
                .withBean("base", IcebergConfiguration.class, IcebergConfiguration::new)
                .run(context -> assertThat(component(context).getConfiguration())
                        .isSameAs(context.getBean("base"))
                        .matches(IcebergConfiguration::isAutoCreate));
    }

    @ParameterizedTest
    @ValueSource(strings = {"enabled=false", "customizer.enabled=false"})
    void setsNothingWhenSwitchedOff(String off) {
        application(off, "warehouse=./lake")
                .run(context -> assertThat(component(context).getConfiguration().getWarehouse())
                        .isNull());
    }
}
