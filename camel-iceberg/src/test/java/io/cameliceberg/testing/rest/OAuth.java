package io.cameliceberg.testing.rest;

import io.cameliceberg.internal.event.Clock;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;

/** Issues tokens to one client at a path, and lets other requests pass only with a token that is alive. */
public final class OAuth implements Rule {
    /** The requests that came with a token that had expired or was never issued. */
    public final AtomicInteger refusals = new AtomicInteger();

    public volatile Duration lifetime = Duration.ofHours(1);
    public volatile Clock clock = Clock.SYSTEM;
    public volatile boolean down;

    private final String path;
    private final Map<String, String> client;
    private final String scope;
    private final Map<String, Long> expiries = new ConcurrentHashMap<>();

    public OAuth(String path, String id, String secret, String scope) {
        this.path = path;
        this.client = Map.of("grant_type", "client_credentials", "client_id", id, "client_secret", secret);
        this.scope = scope;
    }

    public Set<String> issued() {
        return expiries.keySet();
    }

    public void revokeAll() {
        expiries.replaceAll((token, expiry) -> 0L);
    }

    @Override
    public Reply apply(Request request, Function<Request, Reply> next) {
        if (request.path().equals(path)) {
            return issue(request.form());
        }
        String authorization = request.header("Authorization");
        if (expiries.getOrDefault(authorization.replaceFirst("^Bearer ", ""), 0L) < clock.currentTimeMillis()) {
            refusals.incrementAndGet();
            return Reply.error(401, "NotAuthorizedException", "Not a token that is alive: " + authorization);
        }
        return next.apply(request);
    }

    private Reply issue(Map<String, String> form) {
        if (down) {
            return new Reply(503, "<html>Down for maintenance</html>");
        }
        if (!form.entrySet().containsAll(client.entrySet())) {
            return Reply.of(400, json -> json.put("error", "unauthorized_client"));
        }
        if (!scope.equals(form.get("scope"))) {
            return Reply.of(400, json -> json.put("error", "invalid_scope"));
        }
        String token = "issued-" + UUID.randomUUID();
        expiries.put(token, clock.currentTimeMillis() + lifetime.toMillis());
        return Reply.of(
                200,
                json -> json.put("access_token", token)
                        .put("token_type", "bearer")
                        .put("expires_in", lifetime.toSeconds()));
    }
}
