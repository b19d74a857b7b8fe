package io.cameliceberg.internal.catalog;

import static io.cameliceberg.error.ErrorCode.ACCESS_DENIED;
import static io.cameliceberg.error.ErrorCode.CATALOG_UNAVAILABLE;
import static io.cameliceberg.error.ErrorCode.INVALID_OPTION;
import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.testing.Lake;
import io.cameliceberg.testing.ManualClock;
import io.cameliceberg.testing.rest.Gateway;
import io.cameliceberg.testing.rest.OAuth;
import io.cameliceberg.testing.rest.Reply;
import io.cameliceberg.testing.rest.Rule;
import io.cameliceberg.testing.rest.WithGateways;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.camel.Exchange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RestAuthenticationTest extends WithGateways {
    private static final String CLIENT = "&oauth2ClientId=urn:app&oauth2ClientSecret=RAW(s&c+r%t)";
    private static final byte[] ROW = json("{'id':1}");

    private final OAuth oauth = new OAuth("/v1/oauth/tokens", "urn:app", "s&c+r%t", "catalog");

    @Test
    void writesThroughFiveLifetimesAndAnOutageLongerThanOne() {
        ManualClock clock = ManualClock.running().installIn(lake.camel);
        oauth.clock = clock;
        oauth.lifetime = Duration.ofSeconds(10);
        String uri = through(gateway(oauth)) + CLIENT + "&commitRetries=0&autoCompact=false";
        List<Long> landed = new ArrayList<>();
        long id = 0;
        lake.write(uri, json("{'id':0}"));
        landed.add(id++);

        int before = oauth.issued().size();
        for (long end = clock.currentTimeMillis() + 52_000; clock.currentTimeMillis() < end; id++) {
            clock.advance(Duration.ofSeconds(2));
            lake.write(uri, json("{'id':" + id + "}"));
            landed.add(id);
        }
        assertThat(oauth.issued().size() - before).as("renewals").isBetween(5, 13);

        oauth.down = true;
        String last = "";
        for (long end = clock.currentTimeMillis() + 16_000; clock.currentTimeMillis() < end || last.isEmpty(); id++) {
            clock.advance(Duration.ofSeconds(2));
            Exchange sent = lake.send(uri, json("{'id':" + id + "}"));
            if (sent.isFailed()) {
                last = Lake.failed(sent, CATALOG_UNAVAILABLE);
            } else {
                landed.add(id);
            }
        }
        assertThat(last).contains("ns.t", "token server", "503");

        oauth.down = false;
        lake.write(uri, json("{'id':" + id + "}"));
        landed.add(id);
        assertThat(lake.ids("ns.t")).isEqualTo(landed);
    }

    @Test
    void getsANewTokenWhenTheOldOneIsRevoked() {
        String uri = through(gateway(oauth)) + CLIENT;
        lake.write(uri, ROW);

        oauth.revokeAll();
        lake.write(uri, json("{'id':2}"));

        assertThat(lake.ids("ns.t")).containsExactly(1L, 2L);
        assertThat(oauth.issued()).hasSize(2);
    }

    @Test
    void knowsThatNothingLandedWhenASlowTokenServerFails() {
        ManualClock clock = ManualClock.running().installIn(lake.camel);
        Gateway gateway = gateway(oauth);
        String uri = through(gateway) + CLIENT + "&commitRetries=0";
        lake.write(uri, ROW);
        oauth.revokeAll();
        oauth.down = true;
        lake.refuse(uri, json("{'id':2}"), CATALOG_UNAVAILABLE);
        gateway.rules.add(0, Rule.on(".*/tokens", (request, next) -> {
            clock.advance(Duration.ofSeconds(5));
            return next.apply(request);
        }));

        lake.refuse(uri, json("{'id':3}"), CATALOG_UNAVAILABLE);

        assertThat(lake.parquetFiles()).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"auth/token", "/auth/token", "ELSEWHERE/auth/token"})
    void findsTheTokenServer(String serverUri) {
        OAuth scoped = new OAuth("/auth/token", "urn:app", "s&c+r%t", "a b");
        Gateway elsewhere = closeLater(new Gateway(null, scoped));
        String options = "&oauth2Scope=a b&oauth2ServerUri=" + serverUri.replace("ELSEWHERE", elsewhere.uri());

        lake.write(through(gateway(scoped)) + CLIENT + options, ROW);

        assertThat(lake.ids("ns.t")).containsExactly(1L);
        assertThat(elsewhere.requests).hasSize(serverUri.startsWith("ELSEWHERE") ? 1 : 0);
    }

    @Test
    void renewsTheTokenOfIcebergsOwnPropertiesWhichWin() {
        OAuth other = new OAuth("/token", "app", "right", "mine");
        String uri = through(gateway(other)) + CLIENT + "&catalogProperty.credential=app:right"
                + "&catalogProperty.scope=mine&catalogProperty.oauth2-server-uri=token";
        lake.write(uri, ROW);

        other.revokeAll();
        lake.write(uri, ROW);

        assertThat(lake.ids("ns.t")).hasSize(2);
    }

    @Test
    void takesATokenWithNoTypeAndItsLifetimeAsText() {
        Gateway gateway = gateway(
                Rule.on(
                        ".*/tokens",
                        (request, next) -> next.apply(request)
                                .edit(json -> json.put("expires_in", "3599").remove("token_type"))),
                oauth);

        lake.write(through(gateway) + CLIENT, ROW);

        assertThat(oauth.issued()).hasSize(1);
    }

    @Test
    void sendsABearerTokenWithoutItsLineBreak() {
        Gateway gateway = gateway();
        lake.component.getConfiguration().setCatalogUri(gateway.uri());
        lake.component.getConfiguration().setBearerToken("abc.def\r\n");

        lake.write(CREATE, ROW);

        assertThat(gateway.requests)
                .extracting(request -> request.header("Authorization"))
                .containsOnly("Bearer abc.def");
    }

    @Test
    void namesTheCureOfEachFault() {
        Gateway gateway = gateway(oauth, Rule.warehouse("sales", "s1"));
        String uri = through(gateway) + "&warehouse=sales";

        assertThat(lake.refuse(uri, ROW, ACCESS_DENIED)).contains("Set oauth2ClientId");
        assertThat(lake.refuse(uri + "&bearerToken=stale", ROW, ACCESS_DENIED)).contains("Check bearerToken");
        assertThat(lake.refuse(uri + CLIENT.replace("s&c", "wrong"), ROW, ACCESS_DENIED))
                .contains("ns.t", "unauthorized_client", "oauth2ClientSecret");
        assertThat(lake.refuse(uri + CLIENT + "&oauth2Scope=all", ROW, ACCESS_DENIED))
                .contains("Check oauth2Scope, now all");
        assertThat(lake.refuse(uri.replace("sales", "seals") + CLIENT, ROW, INVALID_OPTION))
                .contains("Check warehouse, now seals");

        gateway.rules.add(0, Rule.answer("POST /page", new Reply(200, "<html>Sign in</html>")));
        gateway.rules.add(0, Rule.answer("POST /nothing", new Reply(404, "")));
        for (String path : List.of("page", "nothing")) {
            assertThat(lake.refuse(uri + CLIENT + "&oauth2ServerUri=" + path, ROW, INVALID_OPTION))
                    .contains("oauth2ServerUri");
        }

        lake.write(uri + CLIENT, ROW);
        gateway.rules.add(Rule.answer("POST .*/tables/t", Reply.error(403, "ForbiddenException", "Needs WRITE_DATA")));
        assertThat(lake.refuse(uri + CLIENT, ROW, ACCESS_DENIED)).contains("commit to ns.t", "WRITE_DATA", "Grant");
        gateway.rules.add(Rule.answer("GET .*/tables/t", Reply.error(403, "ForbiddenException", "Needs READ")));
        assertThat(lake.refuse(uri + CLIENT + "&catalogName=anew", ROW, ACCESS_DENIED))
                .contains("load ns.t", "Needs READ");
    }

    @Test
    void startsWhileTheTokenServerIsDown() {
        oauth.down = true;
        String uri = through(gateway(oauth)) + CLIENT;
        lake.routes(routes -> routes.from("direct:in").to(uri));

        lake.refuse("direct:in", ROW, CATALOG_UNAVAILABLE);
        oauth.down = false;
        lake.write("direct:in", ROW);

        assertThat(lake.ids("ns.t")).containsExactly(1L);
    }

    @Test
    void keepsTheCredentialsOfTwoCatalogsApart() {
        try (Lake second = Lake.rest(folder.resolve("second"))) {
            Gateway one = gateway(oauth);
            Gateway two = closeLater(new Gateway(second.server()));
            lake.component.getConfiguration().setCatalogUri(one.uri());
            lake.component.getConfiguration().setOauth2ClientId("urn:app");
            lake.component.getConfiguration().setOauth2ClientSecret("s&c+r%t");
            lake.component.getConfiguration().getCatalogHeader().put("X-Key", "key-of-one");

            for (int round = 0; round < 2; round++) {
                lake.write(CREATE, ROW);
                lake.write(
                        through(two) + "&bearerToken=token-of-two&catalogHeader.X-Other=key-of-two", json("{'id':2}"));
            }

            assertThat(lake.ids("ns.t")).containsExactly(1L, 1L);
            assertThat(second.ids("ns.t")).containsExactly(2L, 2L);
            assertThat(one.requests.toString())
                    .contains("key-of-one", "issued-")
                    .doesNotContain("of-two");
            assertThat(two.requests.toString())
                    .contains("key-of-two", "token-of-two")
                    .doesNotContain("of-one", "issued-", "urn");
        }
    }
}
