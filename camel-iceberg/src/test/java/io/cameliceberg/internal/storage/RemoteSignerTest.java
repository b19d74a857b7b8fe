package io.cameliceberg.internal.storage;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.testing.rest.Gateway;
import io.cameliceberg.testing.rest.Reply;
import io.cameliceberg.testing.rest.Rule;
import io.cameliceberg.testing.rest.WithGateways;
import java.util.List;
import org.junit.jupiter.api.Test;

class RemoteSignerTest extends WithGateways {
    private static final String SIGN = "POST .*/sign";

    @Test
    void sendsEachCatalogOnlyItsOwnHeaders() {
        lake.write(CREATE, json("{'id':1}"));
        lake.table("ns.t")
                .updateProperties()
                .set("write.data.path", "s3://lake/data")
                .commit();
        Gateway store = closeLater(new Gateway(null, Rule.answer(".*", new Reply(403, ""))));

        for (String name : List.of("one", "two")) {
            Gateway catalog = gateway(
                    Rule.answer(SIGN, Reply.error(403, "ForbiddenException", "Needs WRITE_DATA")),
                    Rule.on(
                            Rule.LOAD_OR_CREATE,
                            (request, next) -> next.apply(request)
                                    .edit(answer -> answer.withObject("config")
                                            .put("s3.remote-signing-enabled", "true")
                                            .put("signer.endpoint", "v1/sign"))));
            String uri = through(catalog) + "&s3Endpoint=" + store.uri() + "&s3PathStyle=true&awsRegion=us-east-1"
                    + "&catalogHeader.X-Key=key-of-" + name;

            assertThat(lake.refuse(uri, json("{'id':2}"), ErrorCode.ACCESS_DENIED))
                    .contains("refused to sign");

            assertThat(catalog.requests(SIGN))
                    .extracting(request -> request.header("X-Key"))
                    .containsOnly("key-of-" + name);
        }
        assertThat(store.requests).isEmpty();
    }
}
