package io.cameliceberg.servers.catalogs;

import static org.awaitility.Awaitility.await;

import io.cameliceberg.testing.ChildJvm;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.FileFormatProxy;
import org.apache.hadoop.hive.metastore.HiveMetaStore;
import org.apache.hadoop.hive.metastore.PartitionExpressionProxy;
import org.apache.hadoop.hive.metastore.RetryingHMSHandler;
import org.apache.hadoop.hive.metastore.TSetIpAddressProcessor;
import org.apache.hadoop.hive.metastore.api.FileMetadataExprType;
import org.apache.hadoop.hive.metastore.txn.TxnDbUtil;
import org.apache.hadoop.hive.ql.io.sarg.SearchArgument;
import org.apache.hadoop.hive.serde2.typeinfo.PrimitiveTypeInfo;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TServerSocket;

/** Hive's metastore over Derby, in a process of its own. Hive's launcher would bind to every interface. */
public final class Metastore implements AutoCloseable {
    private static final Pattern LISTENING = Pattern.compile("thrift://[\\d.]+:\\d+(?=\\R)");

    private final ChildJvm process;
    private final String uri;

    Metastore(Path folder) throws IOException {
        process = new ChildJvm(
                folder,
                List.of(
                        "-Xmx512m",
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "-Dderby.stream.error.file=" + folder.resolve("derby.log"),
                        "-Djavax.jdo.option.ConnectionURL=jdbc:derby:memory:metastore;create=true",
                        "-Ddatanucleus.schema.autoCreateAll=true",
                        "-Dhive.metastore.schema.verification=false",
                        "-Dhive.metastore.try.direct.sql=false",
                        "-Dhive.metastore.expression.proxy=" + NoPartitions.class.getName(),
                        "-Dhive.metastore.warehouse.dir=file:" + folder.resolve("warehouse")),
                Metastore.class);
        await().atMost(Duration.ofSeconds(120))
                .until(() -> !process.isAlive()
                        || LISTENING.matcher(process.output()).find());
        Matcher listening = LISTENING.matcher(process.output());
        if (!listening.find()) {
            throw new IllegalStateException("Cannot start the metastore: " + process.output());
        }
        uri = listening.group();
    }

    String uri() {
        return uri;
    }

    @Override
    public void close() {
        process.close();
    }

    /** Ends with its standard input. */
    public static void main(String[] arguments) throws Exception {
        HiveConf conf = new HiveConf();
        TxnDbUtil.prepDb(conf);
        HiveMetaStore.HMSHandler handler = new HiveMetaStore.HMSHandler("metastore", conf, false);
        TServerSocket socket = new TServerSocket(new InetSocketAddress("127.0.0.1", 0));
        TThreadPoolServer server = new TThreadPoolServer(new TThreadPoolServer.Args(socket)
                .processor(new TSetIpAddressProcessor<>(RetryingHMSHandler.getProxy(conf, handler, false))));
        new Thread(server::serve).start();
        System.out.println("thrift://127.0.0.1:" + socket.getServerSocket().getLocalPort());
        System.in.readAllBytes();
        System.exit(0);
    }

    /** The default is in Hive's query engine. To the metastore, an Iceberg table has no partitions to filter. */
    public static final class NoPartitions implements PartitionExpressionProxy {
        @Override
        public String convertExprToFilter(byte[] expression) {
            throw new UnsupportedOperationException();
        }

        @Override
        public boolean filterPartitionsByExpr(
                List<String> names, List<PrimitiveTypeInfo> types, byte[] expression, String other, List<String> out) {
            throw new UnsupportedOperationException();
        }

        @Override
        public FileMetadataExprType getMetadataType(String inputFormat) {
            return null;
        }

        @Override
        public FileFormatProxy getFileFormatProxy(FileMetadataExprType type) {
            return null;
        }

        @Override
        public SearchArgument createSarg(byte[] expression) {
            throw new UnsupportedOperationException();
        }
    }
}
