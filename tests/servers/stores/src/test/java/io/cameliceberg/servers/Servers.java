package io.cameliceberg.servers;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Where the test servers are. Each is taken from {@code tests/servers/run} if that has started it, and else started on first
 * use and stopped with the JVM. With {@code -Dservers=docker}, or with no micromamba, they are containers instead.
 */
public enum Servers {
    /** S3 and STS, with the bucket {@link #BUCKET} in {@link #REGION}. */
    MINIO,
    /** Azure's Blob API for the account {@link #USER}, with {@link #AZURE_KEY} and no container. */
    AZURITE,
    /** It has every bucket, and asks for no credentials. */
    GCS,
    /** With {@code wal_level=logical}. {@link #USER} is a superuser. */
    POSTGRES,
    /** With the default binary log: whole rows, with GTIDs. {@link #USER} may do everything. */
    MYSQL,
    /** The Glue API, for any credentials. */
    MOTO,
    /** An Iceberg REST catalog that wants SigV4, with the table bucket {@link #BUCKET}. S3 is at the next port. */
    SEAWEEDFS,
    /** Its own API under {@code /api/v2}, and Iceberg REST under {@code /iceberg}, over {@link #MINIO}. */
    NESSIE;

    /** The user, access key id or account of every server that has one. */
    public static final String USER = "iceberg";

    public static final String SECRET = "iceberg-secret";
    public static final String AZURE_KEY = "bm90IGEgcmVhbCBrZXk+Pz8/Lw==";
    public static final String BUCKET = "lake";
    public static final String REGION = "us-east-1";

    private String address;

    /** As in {@code http://127.0.0.1:9000}. */
    public String uri() {
        return "http://" + address();
    }

    public int port() {
        return Integer.parseInt(address().split(":")[1]);
    }

    /** As in {@code 127.0.0.1:9000}. */
    public synchronized String address() {
        if (address == null) {
            if (this == NESSIE) {
                MINIO.address();
            }
            try {
                address = running();
                if (address == null) {
                    address = inDocker() ? Containers.start(this) : start();
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return address;
    }

    /** With no user and no password in it. */
    public static String jdbcUri(String database) {
        return "jdbc:postgresql://" + POSTGRES.address() + "/" + database;
    }

    /** The storage options for MinIO, as in a URI, but for the credentials. */
    public static String minioAddressOptions() {
        return "s3Endpoint=" + MINIO.uri() + "&s3PathStyle=true&awsRegion=" + REGION;
    }

    public static String minioOptions() {
        return minioAddressOptions() + "&awsAccessKeyId=" + USER + "&awsSecretAccessKey=" + SECRET;
    }

    /** For Iceberg's own FileIO, as another engine would use it on the S3 at the endpoint. */
    public static Map<String, String> s3Properties(String endpoint) {
        return Map.of(
                "io-impl", "org.apache.iceberg.aws.s3.S3FileIO",
                "s3.endpoint", endpoint,
                "s3.path-style-access", "true",
                "client.region", REGION,
                "s3.access-key-id", USER,
                "s3.secret-access-key", SECRET);
    }

    private static boolean inDocker() {
        boolean micromamba = Arrays.stream(System.getenv("PATH").split(File.pathSeparator))
                .anyMatch(folder -> new File(folder, "micromamba").canExecute());
        return System.getProperty("servers", micromamba ? "script" : "docker").equals("docker");
    }

    private String running() throws IOException {
        Path file = folder().resolve("target/" + id() + "/address");
        if (!Files.exists(file)) {
            return null;
        }
        String saved = Files.readString(file).strip();
        try (Socket probe = new Socket("127.0.0.1", Integer.parseInt(saved.split(":")[1]))) {
            return probe.isConnected() ? saved : null;
        } catch (IOException gone) {
            return null;
        }
    }

    private String start() throws IOException {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> script("stop")));
        script("start");
        return running();
    }

    private void script(String command) {
        try {
            Path log = Files.createDirectories(folder().resolve("target")).resolve(id() + "." + command);
            Process process = new ProcessBuilder("bash", folder().resolve("run").toString(), command, id())
                    .redirectErrorStream(true)
                    .redirectOutput(log.toFile())
                    .start();
            if (process.onExit().join().exitValue() != 0) {
                throw new IllegalStateException(
                        "tests/servers/run " + command + " " + id() + ": " + Files.readString(log));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private String id() {
        return name().toLowerCase(Locale.ROOT);
    }

    private static Path folder() {
        return Stream.iterate(Path.of("").toAbsolutePath(), Path::getParent)
                .map(above -> above.resolve("servers"))
                .filter(servers -> Files.isRegularFile(servers.resolve("run")))
                .findFirst()
                .orElseThrow();
    }
}
