package io.cameliceberg.testing;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.apache.sshd.common.file.virtualfs.VirtualFileSystemFactory;
import org.apache.sshd.server.SshServer;
import org.apache.sshd.server.keyprovider.SimpleGeneratorHostKeyProvider;
import org.apache.sshd.sftp.server.SftpSubsystemFactory;

/** Serves a folder over SFTP, on a free port of the loopback address. */
public final class SftpServer implements AutoCloseable {
    private final SshServer server = SshServer.setUpDefaultServer();

    public SftpServer(Path root) throws IOException {
        server.setHost("127.0.0.1");
        server.setKeyPairProvider(new SimpleGeneratorHostKeyProvider());
        server.setPasswordAuthenticator((user, password, session) -> password.equals("secret"));
        server.setSubsystemFactories(List.of(new SftpSubsystemFactory()));
        server.setFileSystemFactory(new VirtualFileSystemFactory(root));
        server.start();
    }

    /** Camel's endpoint for a folder under the root, with only the options that it needs to log in. */
    public String uri(String folder) {
        return "sftp://me@127.0.0.1:" + server.getPort() + "/" + folder
                + "?password=secret&useUserKnownHostsFile=false&preferredAuthentications=password";
    }

    @Override
    public void close() throws IOException {
        server.stop(true);
    }
}
