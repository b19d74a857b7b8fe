package io.cameliceberg.cdc;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Stands in front of a test server. Until it is opened, it drops each connection, as if the server were down. */
final class Relay implements AutoCloseable {
    private final InetAddress loopback = InetAddress.getByAddress(new byte[] {127, 0, 0, 1});
    private final ServerSocket listener = new ServerSocket(0, 0, loopback);
    private final List<Socket> clients = new CopyOnWriteArrayList<>();
    private volatile boolean isOpen;

    Relay(int serverPort) throws IOException {
        inBackground(() -> {
            while (true) {
                Socket client = listener.accept();
                if (isOpen) {
                    clients.add(client);
                    Socket server = new Socket(loopback, serverPort);
                    inBackground(() -> copy(client, server));
                    inBackground(() -> copy(server, client));
                } else {
                    client.close();
                }
            }
        });
    }

    int port() {
        return listener.getLocalPort();
    }

    void open() {
        isOpen = true;
    }

    void resetConnections() throws IOException {
        for (Socket client : clients) {
            if (!client.isClosed()) {
                client.setSoLinger(true, 0);
                client.close();
            }
        }
    }

    private static void copy(Socket from, Socket to) throws IOException {
        try (from;
                to) {
            to.setTcpNoDelay(true);
            from.getInputStream().transferTo(to.getOutputStream());
        }
    }

    private interface Work {
        void run() throws IOException;
    }

    private static void inBackground(Work work) {
        Thread thread = new Thread(() -> {
            try {
                work.run();
            } catch (IOException closed) {
                // One of the two sides has gone.
            }
        });
        thread.setDaemon(true);
        thread.start();
    }

    @Override
    public void close() throws IOException {
        listener.close();
    }
}
