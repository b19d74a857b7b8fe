package io.cameliceberg.internal.camel.options;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.cameliceberg.IcebergEndpoint;
import io.cameliceberg.testing.LakeTest;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OptionTableTest extends LakeTest {
    private IcebergEndpoint endpoint(String options) {
        return lake.camel.getEndpoint("iceberg:ns.t?" + options, IcebergEndpoint.class);
    }

    @Test
    void listsEachOperationAsAChoice() {
        assertThat(Operation.NAMES.split(","))
                .containsExactly(Arrays.stream(Operation.values())
                        .filter(operation -> operation != Operation.TAIL)
                        .map(Operation::toString)
                        .toArray(String[]::new));
    }

    /** A choice may be refused for lack of another option. One that has no constant is an IllegalStateException. */
    @Test
    void parsesEachChoiceOfEachOption() {
        List<OptionTable.Option> options =
                OptionTable.where(option -> !option.param().enums().isEmpty());

        assertThat(options).hasSizeGreaterThan(15);
        for (OptionTable.Option option : options) {
            for (String choice : option.param().enums().split(",")) {
                Operation[] takers = option.takers().toArray(Operation[]::new);
                Operation operation = takers.length == 0 ? Operation.APPEND : takers[0];
                boolean namesIt = takers.length > 0 && operation != Operation.TAIL;
                IcebergEndpoint endpoint =
                        endpoint(option.name() + "=" + choice + (namesIt ? "&operation=" + operation : ""));

                Throwable failure = catchThrowable(
                        operation == Operation.TAIL
                                ? () -> endpoint.createConsumer(exchange -> {})
                                : endpoint::createProducer);

                assertThat(String.valueOf(failure))
                        .as(choice)
                        .matches("null|.*INVALID_OPTION.*")
                        .doesNotContain("one of");
            }
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "allowEmpty=false",
                "dryRun=false",
                "deleteMode=position",
                "keys=",
                "operation=overwrite&batchCount=0&delivery=atLeastOnce",
                "operation=read&keys=id&batchCount=5"
            })
    void acceptsAnOptionThatIsOffOrOnlyConcernsWrites(String options) {
        assertThat(endpoint(options).createProducer()).isNotNull();
    }

    @Test
    void refusesAnOptionThatASetterHasGivenTheEndpoint() {
        IcebergEndpoint endpoint = endpoint("autoCreate=true");
        endpoint.getConfiguration().setKeys("id");

        assertThatThrownBy(endpoint::createProducer).hasMessageContaining("keys is for operation=upsert");
    }

    @Test
    void dropsAnInheritedOptionForAWriteAndKeepsItForATailOfTheSameEndpoint() {
        List<Object> tailed = new CopyOnWriteArrayList<>();
        lake.component.getConfiguration().setFilter("id = 2");

        lake.write(CREATE, json("{'id':1} {'id':2}"));
        lake.routes(routes -> routes.from(CREATE)
                .process(rows -> tailed.addAll((List<?>) rows.getIn().getBody())));

        assertThat(lake.ids("ns.t")).containsExactly(1L, 2L);
        Awaitility.await().untilAsserted(() -> assertThat(tailed).hasToString("[{id=2}]"));
    }
}
