package io.cameliceberg.servers;

import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.List;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManagerFactory;

/** A {@link FakeService} over HTTPS, whose certificate the JDK's URL connections trust until it is closed. */
final class TrustedService implements AutoCloseable {
    private static final String PASSWORD = "changeit";

    private final SSLSocketFactory usual = HttpsURLConnection.getDefaultSSLSocketFactory();
    private final FakeService service;

    TrustedService(Path folder, HttpHandler handler) throws IOException, GeneralSecurityException {
        SSLContext tls = selfSigned(folder);
        service = serve(tls, handler);
        HttpsURLConnection.setDefaultSSLSocketFactory(tls.getSocketFactory());
    }

    /** One that nobody trusts. */
    static FakeService stranger(Path folder) throws IOException, GeneralSecurityException {
        return serve(selfSigned(folder), call -> FakeService.answer(call, 500, ""));
    }

    private static FakeService serve(SSLContext tls, HttpHandler handler) throws IOException {
        HttpsServer server = HttpsServer.create();
        server.setHttpsConfigurator(new HttpsConfigurator(tls));
        return new FakeService(server, handler);
    }

    private static SSLContext selfSigned(Path folder) throws IOException, GeneralSecurityException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString()));
        command.addAll(
                List.of(("-genkeypair -keyalg EC -dname CN=test -ext san=ip:127.0.0.1 -keystore keys.p12 -storepass "
                                + PASSWORD)
                        .split(" ")));
        new ProcessBuilder(command).directory(folder.toFile()).start().onExit().join();
        KeyStore store = KeyStore.getInstance(folder.resolve("keys.p12").toFile(), PASSWORD.toCharArray());
        KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
        keys.init(store, PASSWORD.toCharArray());
        TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(store);
        SSLContext tls = SSLContext.getInstance("TLS");
        tls.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
        return tls;
    }

    String uri() {
        return "https://127.0.0.1:" + service.port();
    }

    @Override
    public void close() {
        HttpsURLConnection.setDefaultSSLSocketFactory(usual);
        service.close();
    }
}
