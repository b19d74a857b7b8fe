package io.cameliceberg.servers;

import com.sun.net.httpserver.HttpExchange;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.Signature;
import java.util.Base64;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What Firebase's emulator lacks of Google: tokens, their check, buckets that do not exist, uploads in several
 * chunks, writes on condition that the name is free, and the headers that the SDK gives to the parts of a single request. The objects stay in the emulator.
 */
final class GoogleFront implements AutoCloseable {
    /** Every access token that starts with it is good. */
    static final String TOKEN = "ya29.good";

    private static final Pattern CHUNK = Pattern.compile("bytes (?:(\\d+)-\\d+|\\*)/(\\d+|\\*)");
    private static final Pattern PART_HEADERS =
            Pattern.compile("(--__END_OF_PART__.*\r\n)(?:.+\r\n)*?(Content-Type: .+\r\n)(?:.+\r\n)*\r\n");

    private final KeyPair key = newKey();
    private final Map<String, ByteArrayOutputStream> sessions = new ConcurrentHashMap<>();
    private final FakeService service = new FakeService(this::serve);

    /** Without this, a condition is passed over, as the emulator does. */
    volatile boolean checksConditions = true;

    int port() {
        return service.port();
    }

    String serviceAccount(boolean genuine) {
        byte[] secret = (genuine ? key : newKey()).getPrivate().getEncoded();
        return ("{'type':'service_account','client_id':'1','client_email':'writer@lake.test','private_key_id':'k',"
                        + "'private_key':'-----BEGIN PRIVATE KEY-----\\n"
                        + Base64.getEncoder().encodeToString(secret) + "\\n-----END PRIVATE KEY-----\\n',"
                        + "'token_uri':'" + service.uri() + "/token'}")
                .replace('\'', '"');
    }

    String user(String refreshToken) {
        return ("{'type':'authorized_user','client_id':'1','client_secret':'client-secret','refresh_token':'"
                        + refreshToken + "','token_uri':'" + service.uri() + "/token'}")
                .replace('\'', '"');
    }

    String impersonated() {
        return ("{'type':'impersonated_service_account','service_account_impersonation_url':'" + service.uri()
                        + "/v1/projects/-/serviceAccounts/writer@lake.test:generateAccessToken','source_credentials':"
                        + user(Servers.SECRET) + "}")
                .replace('\'', '"');
    }

    /** The SDK exchanges a token only over HTTPS. */
    String external(String subjectTokenFile, String tokenServer) {
        return ("{'type':'external_account','audience':'//iam.googleapis.com/projects/1/locations/global/"
                        + "workloadIdentityPools/p/providers/k8s',"
                        + "'subject_token_type':'urn:ietf:params:oauth:token-type:jwt','token_url':'" + tokenServer
                        + "/token','credential_source':{'file':'" + subjectTokenFile + "'}}")
                .replace('\'', '"');
    }

    void serve(HttpExchange call) throws IOException {
        byte[] body = call.getRequestBody().readAllBytes();
        String path = call.getRequestURI().getPath();
        String query = String.valueOf(call.getRequestURI().getRawQuery());
        String bearer = String.valueOf(call.getRequestHeaders().getFirst("Authorization"));
        if (path.equals("/token")) {
            issue(call, URLDecoder.decode(new String(body, StandardCharsets.UTF_8), StandardCharsets.UTF_8));
        } else if (!bearer.startsWith("Bearer " + TOKEN) && !isSigned(bearer.replaceFirst("Bearer ", ""))) {
            FakeService.answer(call, 401, "{'error':{'code':401,'message':'Invalid Credentials'}}");
        } else if (path.endsWith(":generateAccessToken")) {
            FakeService.answer(call, 200, "{'accessToken':'" + TOKEN + "-other','expireTime':'2099-01-01T00:00:00Z'}");
        } else if (!path.contains("/b/" + Servers.BUCKET + "/")) {
            FakeService.answer(call, 404, "{'error':{'code':404,'message':'The specified bucket does not exist.'}}");
        } else if (checksConditions && query.contains("ifGenerationMatch=0") && exists(body)) {
            FakeService.answer(call, 412, "{'error':{'code':412,'message':'Precondition Failed'}}");
        } else if (query.contains("upload_id=")) {
            gather(call, sessions.computeIfAbsent(query, unused -> new ByteArrayOutputStream()), body);
        } else {
            byte[] passed = query.contains("uploadType=multipart") ? withPlainParts(body) : body;
            FakeService.passOn(call, Servers.GCS.uri() + call.getRequestURI(), passed);
        }
    }

    /** Whether the object that an upload names is there. */
    private static boolean exists(byte[] upload) throws IOException {
        String name = new String(upload, StandardCharsets.ISO_8859_1)
                .replaceFirst("(?s).*?\"name\":\"([^\"]+).*", "$1")
                .replace("/", "%2F");
        URI object = URI.create(Servers.GCS.uri() + "/storage/v1/b/" + Servers.BUCKET + "/o/" + name);
        return ((HttpURLConnection) object.toURL().openConnection()).getResponseCode() == 200;
    }

    /** The emulator takes a part only if its type is its one header. */
    private static byte[] withPlainParts(byte[] multipart) {
        return PART_HEADERS
                .matcher(new String(multipart, StandardCharsets.ISO_8859_1))
                .replaceAll("$1$2\r\n")
                .getBytes(StandardCharsets.ISO_8859_1);
    }

    private void issue(HttpExchange call, String form) throws IOException {
        boolean good = form.matches(".*(refresh|subject)_token=" + Servers.SECRET + "(&.*)?")
                || isSigned(form.replaceFirst(".*assertion=([^&]+).*", "$1"));
        if (good) {
            FakeService.answer(
                    call,
                    200,
                    "{'access_token':'" + TOKEN + "','expires_in':3600,'token_type':'Bearer',"
                            + "'issued_token_type':'urn:ietf:params:oauth:token-type:access_token'}");
        } else {
            FakeService.answer(call, 400, "{'error':'invalid_grant','error_description':'Bad Request'}");
        }
    }

    private void gather(HttpExchange call, ByteArrayOutputStream received, byte[] body) throws IOException {
        Matcher range = CHUNK.matcher(call.getRequestHeaders().getFirst("Content-Range"));
        if (!range.matches() || (range.group(1) != null && Integer.parseInt(range.group(1)) != received.size())) {
            FakeService.answer(call, 400, "{'error':{'code':400,'message':'Wrong Content-Range'}}");
            return;
        }
        received.write(body);
        if (range.group(2).equals(Integer.toString(received.size()))) {
            sessions.values().remove(received);
            FakeService.passOn(call, Servers.GCS.uri() + call.getRequestURI(), received.toByteArray());
            return;
        }
        if (received.size() > 0) {
            call.getResponseHeaders().set("Range", "bytes=0-" + (received.size() - 1));
        }
        FakeService.answer(call, 308, "");
    }

    private boolean isSigned(String jwt) {
        int end = jwt.lastIndexOf('.');
        try {
            Signature signature = Signature.getInstance("SHA256withRSA");
            signature.initVerify(key.getPublic());
            signature.update(jwt.substring(0, Math.max(0, end)).getBytes(StandardCharsets.US_ASCII));
            return signature.verify(Base64.getUrlDecoder().decode(jwt.substring(end + 1)));
        } catch (GeneralSecurityException | IllegalArgumentException noSignature) {
            return false;
        }
    }

    private static KeyPair newKey() {
        try {
            KeyPairGenerator generator = KeyPairGenerator.getInstance("RSA");
            generator.initialize(2048);
            return generator.generateKeyPair();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public void close() {
        service.close();
    }
}
