package io.cameliceberg.internal.camel.options;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.LakeTest;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An option either evaluates an expression or refuses it. None takes it as text. */
class PlainTextOptionsTest extends LakeTest {
    private void assertRefused(String uri, String option) {
        assertThatThrownBy(() -> lake.routes(routes -> routes.from("direct:in").to(uri)))
                .rootCause()
                .hasMessageContainingAll("INVALID_OPTION", option, "expression")
                .hasMessageNotContaining("header.a");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "snapshotProperty.x=${header.a}",
                "snapshotProperty.x=RAW(from-$simple{header.a})",
                "tableProperty.x=${header.a}",
                "catalogProperty.x=${header.a}",
                "nullValues=${header.a}",
                "dateFormat='${header.a}'dd/MM/yyyy",
                "columns=`${header.a}` long",
                "sortOrder=`${header.a}`",
                "deadLetterUri=seda:dead-${header.a}",
                "schemaRegistryToken=${header.a}&schemaRegistryUrl=http://127.0.0.1:1"
            })
    void failsTheStartOfTheRoute(String options) {
        assertRefused("iceberg:ns.t?" + options, options.substring(0, options.indexOf('=')));
    }

    @Test
    void refusesOneThatTheComponentPassesOn() {
        lake.component.getConfiguration().getSnapshotProperty().put("x", "${header.a}");

        assertRefused(CREATE, "snapshotProperty.x");
    }

    @Test
    void leavesOneToTheDeadLetterEndpointThatEvaluatesIt() {
        String toFile = "&deadLetterUri=RAW(file:" + folder + "/dead?fileName=${header.a}.txt)";
        String toTable = "&deadLetterUri=RAW(iceberg:ns.dead_${header.a}?autoCreate=true)";

        for (String letters : new String[] {toFile, toTable}) {
            Lake.succeeded(lake.send(CREATE + "&columns=id long" + letters, json("{'id':'x'}"), Map.of("a", "b")));
        }

        assertThat(folder.resolve("dead/b.txt")).exists();
        assertThat(lake.rows("ns.dead_b")).containsExactly("{id=x}");
    }
}
