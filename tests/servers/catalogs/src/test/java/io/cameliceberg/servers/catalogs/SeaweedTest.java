package io.cameliceberg.servers.catalogs;

import static io.cameliceberg.testing.Lake.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.cameliceberg.error.ErrorCode;
import io.cameliceberg.servers.Servers;
import io.cameliceberg.testing.Tables;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A REST catalog that checks SigV4. It loses commits that race. */
class SeaweedTest extends OnS3Contract {
    private static String s3() {
        return "http://127.0.0.1:" + (Servers.SEAWEEDFS.port() + 1);
    }

    private String options(String secret) {
        return "catalogUri=" + Servers.SEAWEEDFS.uri() + "&catalogProperty.prefix=" + Servers.BUCKET
                + "&sigv4Service=s3&s3Endpoint=" + s3()
                + "&s3PathStyle=true&awsRegion=" + Servers.REGION + "&awsAccessKeyId=" + Servers.USER
                + "&awsSecretAccessKey=" + secret;
    }

    @Override
    protected String options() {
        return options(Servers.SECRET);
    }

    @Override
    Map<String, String> icebergsProperties() {
        return Map.of(
                "type",
                "rest",
                "uri",
                Servers.SEAWEEDFS.uri(),
                "prefix",
                Servers.BUCKET,
                "s3.endpoint",
                s3(),
                "rest.auth.type",
                "sigv4",
                "rest.auth.sigv4.delegate-auth-type",
                "none",
                "rest.signing-name",
                "s3",
                "rest.signing-region",
                Servers.REGION,
                "rest.access-key-id",
                Servers.USER,
                "rest.secret-access-key",
                Servers.SECRET);
    }

    @Test
    void takesTheRightSecretAndRefusesAWrongOne() {
        lake.write(uri("orders") + "&autoCreate=true", json("{'id':1}"));

        assertThat(refusal(options(MARKER), ErrorCode.ACCESS_DENIED))
                .contains("awsSecretAccessKey", "sigv4Service")
                .doesNotContain(MARKER);

        assertThat(Tables.longs(table("orders"), "id")).containsExactly(1L);
    }

    @Test
    void namesTheMissingTableBucket() {
        assertThat(refusal(options().replace("prefix=", "prefix=no"), ErrorCode.INVALID_OPTION))
                .contains("catalogProperty.prefix");
    }
}
