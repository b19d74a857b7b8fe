package io.cameliceberg.servers.catalogs;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.Test;

class NessieSigningTest extends NessieRestContract {
    @Override
    String delegation() {
        return "&accessDelegation=remoteSigning";
    }

    @Test
    void hasTheCatalogSignItsRequests() throws IOException {
        assertThat(requestsOfAWrite()).contains("remote-signing", "/s3sign/").doesNotContain("vended-credentials");
    }
}
