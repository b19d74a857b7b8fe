package io.cameliceberg.servers;

import io.cameliceberg.internal.event.Clock;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;

/** The network between a client and a server on this machine. It changes no byte, so signatures hold. */
public final class Wire implements AutoCloseable {
    enum Fault {
        /** Every connection is closed. */
        CUT,
        /** No byte is taken, and none delivered. */
        STALL
    }

    private interface Work {
        void run() throws IOException;
    }

    private static final int BUFFER_BYTES = 64 << 10;
    private static final int HEAD_BYTES = 3000;
    private static final String FORBIDDEN = "HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\nConnection: close\r\n\r\n";

    private final ServerSocket entrance;
    private final List<Socket> sockets = new CopyOnWriteArrayList<>();
    private final StringBuffer heads = new StringBuffer();
    private final AtomicLong sent = new AtomicLong();
    private final Map<String, Long> expiries = new ConcurrentHashMap<>();
    private final Map<Pattern, Runnable> interludes = new ConcurrentHashMap<>();
    private volatile long limit = Long.MAX_VALUE;
    private volatile Fault fault;
    private volatile Clock clock = Clock.SYSTEM;
    private volatile CompletableFuture<Void> mended = new CompletableFuture<>();

    public Wire(int serverPort) {
        try {
            entrance = new ServerSocket();
            // So that a sender soon blocks.
            entrance.setReceiveBufferSize(BUFFER_BYTES);
            entrance.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        spawn(entrance, () -> {
            while (true) {
                Socket client = entrance.accept();
                Socket server = new Socket(InetAddress.getLoopbackAddress(), serverPort);
                sockets.addAll(List.of(client, server));
                spawn(server, () -> pump(client, server, true));
                spawn(client, () -> pump(server, client, false));
            }
        });
    }

    int port() {
        return entrance.getLocalPort();
    }

    public String uri() {
        return "http://127.0.0.1:" + port();
    }

    /** The bytes that have reached the server. */
    long sent() {
        return sent.get();
    }

    /** The start of everything that clients wrote, which has the headers and the forms. */
    public String requests() {
        return heads.toString();
    }

    void failAfter(long bytes, Fault kind) {
        fault = kind;
        mended = new CompletableFuture<>();
        limit = sent.get() + bytes;
    }

    /** From that time on, a request that shows the text gets a 403 and never reaches the server. */
    void refuseFrom(Clock time, long epochMillis, String text) {
        clock = time;
        expiries.put(text, epochMillis);
    }

    /** Holds back the first request that starts with the pattern, while the action runs. */
    void beforeFirst(String pattern, Runnable action) {
        interludes.put(Pattern.compile(pattern), action);
    }

    private boolean hasExpired(String head) {
        long now = clock.currentTimeMillis();
        return expiries.entrySet().stream()
                .anyMatch(expiry -> now >= expiry.getValue() && head.contains(expiry.getKey()));
    }

    /** The connections that met the fault are closed. */
    void mend() {
        limit = Long.MAX_VALUE;
        mended.complete(null);
    }

    private void pump(Socket from, Socket to, boolean request) throws IOException {
        to.setTcpNoDelay(true);
        byte[] buffer = new byte[BUFFER_BYTES];
        for (int count; (count = from.getInputStream().read(buffer)) >= 0; ) {
            if (request) {
                if (sent.get() + count > limit) {
                    limit = 0;
                    if (fault == Fault.STALL) {
                        mended.join();
                    }
                    from.close();
                    return;
                }
                String head = new String(buffer, 0, Math.min(count, HEAD_BYTES), StandardCharsets.ISO_8859_1);
                if (hasExpired(head)) {
                    from.getOutputStream().write(FORBIDDEN.getBytes(StandardCharsets.ISO_8859_1));
                    from.getInputStream().transferTo(OutputStream.nullOutputStream());
                    return;
                }
                interludes.forEach((pattern, action) -> {
                    if (pattern.matcher(head).lookingAt() && interludes.remove(pattern, action)) {
                        action.run();
                    }
                });
                sent.addAndGet(count);
                heads.append(head);
            }
            to.getOutputStream().write(buffer, 0, count);
        }
    }

    private static void spawn(Closeable closedAtEnd, Work work) {
        Thread thread = new Thread(() -> {
            try (closedAtEnd) {
                work.run();
            } catch (IOException hungUp) {
                return;
            }
        });
        thread.setDaemon(true);
        thread.start();
    }

    @Override
    public void close() throws IOException {
        mend();
        entrance.close();
        for (Socket socket : sockets) {
            socket.close();
        }
    }
}
