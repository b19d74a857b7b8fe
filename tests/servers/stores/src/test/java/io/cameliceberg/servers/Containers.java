package io.cameliceberg.servers;

import static io.cameliceberg.servers.Servers.BUCKET;
import static io.cameliceberg.servers.Servers.REGION;
import static io.cameliceberg.servers.Servers.SECRET;
import static io.cameliceberg.servers.Servers.USER;

import com.github.dockerjava.api.model.PortBinding;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.Arrays;
import org.testcontainers.containers.Container.ExecResult;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.Network;
import org.testcontainers.containers.wait.strategy.Wait;
import org.testcontainers.images.builder.Transferable;
import org.testcontainers.utility.DockerImageName;

/** The servers of {@code tests/servers/run} as containers, published on 127.0.0.1. Testcontainers removes them. */
final class Containers {
    private static final class Server extends GenericContainer<Server> {
        Server(String image) {
            super(DockerImageName.parse(image));
        }
    }

    private Containers() {}

    /** Returns the address. Each listens at the port that it is published at, since some tell clients their own. */
    static String start(Servers server) throws IOException {
        int port;
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
        }
        switch (server) {
            case MINIO -> minio(port);
            case AZURITE ->
                run(
                        new Server("mcr.microsoft.com/azure-storage/azurite:3.37.0")
                                .withEnv("AZURITE_ACCOUNTS", USER + ":" + Servers.AZURE_KEY)
                                .withCommand("azurite-blob --blobHost 0.0.0.0 --skipApiVersionCheck --disableTelemetry"
                                        + " --blobPort " + port),
                        port);
            case GCS ->
                run(
                        new Server("fsouza/fake-gcs-server:1.52.2")
                                .withCopyToContainer(Transferable.of(""), "/data/" + BUCKET + "/empty")
                                .withCommand("-scheme http -port " + port + " -external-url http://127.0.0.1:" + port),
                        port);
            case POSTGRES ->
                run(
                        new Server("postgres:17-alpine")
                                .withEnv("POSTGRES_USER", USER)
                                .withEnv("POSTGRES_PASSWORD", SECRET)
                                .withCommand("postgres -F -c wal_level=logical -c max_replication_slots=50"
                                        + " -c max_wal_senders=50 -p " + port)
                                .withEnv("PGPORT", Integer.toString(port))
                                // It starts once to set itself up.
                                .waitingFor(Wait.forLogMessage(".*ready to accept connections.*\\s", 2)),
                        port);
            case MYSQL ->
                run(
                        new Server("mysql:9.6")
                                .withEnv("MYSQL_RANDOM_ROOT_PASSWORD", "yes")
                                .withCopyToContainer(
                                        Transferable.of("create user " + USER + " identified by '" + SECRET
                                                + "'; grant all on *.* to " + USER + " with grant option;"),
                                        "/docker-entrypoint-initdb.d/users.sql")
                                .withCommand("--mysqlx=OFF --port=" + port)
                                // It starts once, with no port, to set itself up.
                                .waitingFor(Wait.forLogMessage(".*ready for connections.*port: " + port + ".*\\s", 1)),
                        port);
            case MOTO -> run(new Server("motoserver/moto:5.1.22").withEnv("MOTO_PORT", Integer.toString(port)), port);
            case SEAWEEDFS -> seaweedfs(port);
            case NESSIE -> nessie(port);
        }
        return "127.0.0.1:" + port;
    }

    private static void minio(int port) throws IOException {
        Server minio = new Server("bitnamilegacy/minio:2025.7.23")
                .withNetworkAliases("minio")
                .withEnv("MINIO_ROOT_USER", USER)
                .withEnv("MINIO_ROOT_PASSWORD", SECRET)
                .withEnv("MINIO_SITE_REGION", REGION)
                .withEnv("MINIO_UPDATE", "off")
                .withCommand("minio server /tmp/objects --address :" + port)
                .waitingFor(Wait.forHttp("/minio/health/cluster"));
        run(minio, port);
        exec(minio, "MC_HOST_own=http://" + USER + ":" + SECRET + "@127.0.0.1:" + port + " mc mb own/" + BUCKET);
    }

    private static void seaweedfs(int port) throws IOException {
        Server seaweedfs = new Server("chrislusf/seaweedfs:4.18")
                .withCopyToContainer(Transferable.of("""
                        {"identities": [{"name": "%1$s", "credentials": [{"accessKey": "%1$s", "secretKey": "%2$s"}],
                                         "actions": ["Admin", "Read", "List", "Tagging", "Write"]}],
                         "policy": {"defaultEffect": "Deny"}}""".formatted(USER, SECRET)), "/identities.json")
                .withCommand("server -ip=127.0.0.1 -ip.bind=0.0.0.0 -master.telemetry=false -volume.max=100 -s3"
                        + " -s3.config=/identities.json -s3.iam.config=/identities.json -s3.port.grpc=18333"
                        + " -s3.port.iceberg=" + port + " -s3.port=" + (port + 1));
        run(seaweedfs, port, port + 1);
        exec(seaweedfs, "echo 's3tables.bucket -create -name " + BUCKET + " -account 000000000000' | weed shell");
    }

    private static void nessie(int port) {
        String s3 = "nessie.catalog.service.s3.default-options.";
        String minio = "http://minio:" + Servers.MINIO.port();
        run(
                new Server("ghcr.io/projectnessie/nessie:0.99.0")
                        .withEnv("quarkus.http.port", Integer.toString(port))
                        .withEnv("nessie.catalog.default-warehouse", BUCKET)
                        .withEnv("nessie.catalog.warehouses." + BUCKET + ".location", "s3://" + BUCKET + "/nessie")
                        .withEnv(s3 + "endpoint", minio)
                        .withEnv(s3 + "sts-endpoint", minio)
                        .withEnv(s3 + "external-endpoint", Servers.MINIO.uri())
                        .withEnv(s3 + "path-style-access", "true")
                        .withEnv(s3 + "region", REGION)
                        .withEnv(s3 + "access-key", "urn:nessie-secret:quarkus:minio")
                        .withEnv(s3 + "client-iam.enabled", "true")
                        .withEnv(s3 + "client-iam.assume-role", "arn:aws:iam::000000000000:role/lake")
                        .withEnv("minio.name", USER)
                        .withEnv("minio.secret", SECRET)
                        .waitingFor(Wait.forHttp("/api/v2/config")),
                port);
    }

    private static void run(Server container, Integer... ports) {
        PortBinding[] loopback = Arrays.stream(ports)
                .map(port -> PortBinding.parse("127.0.0.1:" + port + ":" + port))
                .toArray(PortBinding[]::new);
        container
                .withNetwork(Network.SHARED)
                .withExposedPorts(ports)
                .withCreateContainerCmdModifier(
                        command -> command.getHostConfig().withPortBindings(loopback))
                .withStartupTimeout(Duration.ofMinutes(3))
                .start();
    }

    private static void exec(Server container, String command) throws IOException {
        try {
            ExecResult result = container.execInContainer("sh", "-c", command);
            if (result.getExitCode() != 0) {
                throw new IOException("Cannot set up " + container.getDockerImageName() + ": " + result.getStderr());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IOException(e);
        }
    }
}
