import java.net.InetAddress;
import java.util.*;
import okhttp3.mockwebserver.*;
import org.apache.paimon.catalog.Identifier;
import org.apache.paimon.options.Options;
import org.apache.paimon.predicate.*;
import org.apache.paimon.rest.*;
import org.apache.paimon.rest.auth.*;
import org.apache.paimon.rest.responses.ConfigResponse;
import org.apache.paimon.utils.JsonSerdeUtil;

/**
 * Paimon's own REST catalog server on 127.0.0.1, with the warehouse "wh". It prints its URL, and ends with its input.
 *
 * <p>Arguments: a directory, then key=value pairs. Those are the authentication that clients must match, and perhaps
 * "location", which is named in the directory's place, for an S3 server that serves it.
 *
 * <p>A test steers it with POST /admin/ACTION/db.table, as tests_py/rest_servers.py does.
 */
public class RestServer extends Dispatcher {
    private final RESTCatalogServer catalog;
    private final Dispatcher paimon;
    private final String directory, location;
    /** Answers to /auth as a test spelled them, which may hold what this version of Paimon cannot write. */
    private final Map<Identifier, String> rawAnswers = new HashMap<>();

    RestServer(String directory, Options options) {
        this.directory = "file:" + directory;
        location = options.getString("location", this.directory);
        // As a default, data-token.enabled makes the server hand out paths in a scheme of its own tests.
        ConfigResponse config = new ConfigResponse(Map.of("prefix", "paimon"), Map.of("data-token.enabled", "true"));
        AuthProvider provider = options.containsKey("dlf.region") ? dlf(options) : AuthProviderFactory.createAuthProvider(options);
        catalog = new RESTCatalogServer(this.directory, provider, config, "wh");
        paimon = catalog.initDispatcher(provider);
    }

    public static void main(String[] args) throws Exception {
        Options options = new Options();
        for (int i = 1; i < args.length; i++) options.set(args[i].split("=", 2)[0], args[i].split("=", 2)[1]);
        MockWebServer server = new MockWebServer();
        server.setDispatcher(new RestServer(args[0], options));
        server.setServerSocketFactory(new PromptSockets());
        server.start(InetAddress.getByName("127.0.0.1"), 0);
        System.out.println("http://127.0.0.1:" + server.getPort());
        System.setOut(System.err);
        System.in.readAllBytes();
        System.exit(0);
    }

    @Override // Synchronized, because the catalog keeps its state in plain maps.
    public synchronized MockResponse dispatch(RecordedRequest request) throws InterruptedException {
        List<String> path = request.getRequestUrl().pathSegments();
        if (path.get(0).equals("admin")) return steer(path.get(1), Identifier.fromString(path.get(2)), request.getBody().readUtf8());
        MockResponse response = paimon.dispatch(request);
        if (response.getBody() == null) return response;
        if (path.size() == 7 && path.get(6).equals("auth") && response.getStatus().contains("200")) {
            String raw = rawAnswers.get(new Identifier(path.get(3), path.get(5)));
            if (raw != null) return response.setBody(raw);
        }
        return response.setBody(response.getBody().readUtf8().replace(directory, location));
    }

    @SuppressWarnings("unchecked")
    private MockResponse steer(String action, Identifier table, String body) {
        Map<String, Object> given = JsonSerdeUtil.fromJson(body, Map.class);
        switch (action) {
            case "restrict" -> {
                List<Predicate> filters = new ArrayList<>();
                Map<String, Transform> masks = new HashMap<>();
                for (String filter : (List<String>) given.get("filter")) filters.add(JsonSerdeUtil.fromJson(filter, Predicate.class));
                ((Map<String, String>) given.get("columnMasking")).forEach((column, mask) -> masks.put(column, JsonSerdeUtil.fromJson(mask, Transform.class)));
                catalog.setRowFilterAuth(table, filters);
                catalog.setColumnMaskingAuth(table, masks);
                rawAnswers.remove(table);
            }
            case "restrict-raw" -> rawAnswers.put(table, body);
            case "columns" -> catalog.addTableColumnAuth(table, (List<String>) given.get("columns"));
            case "token" -> catalog.setDataToken(table, new RESTToken((Map<String, String>) given.get("token"), ((Number) given.get("expiresAtMillis")).longValue()));
            case "forbid" -> catalog.addNoPermissionTable(table);
            case "commit-then-500" -> RESTCatalogServer.commitSuccessThrowException = true;
            default -> { return new MockResponse().setResponseCode(404); }
        }
        return new MockResponse();
    }

    /** Signs with the time and nonce that the request states. Paimon's provider takes its own, and so never agrees. */
    private static AuthProvider dlf(Options options) {
        DLFToken key = new DLFToken(options.get("dlf.access-key-id"), options.get("dlf.access-key-secret"), null, null);
        return (headers, request) -> {
            Map<String, String> signed = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
            signed.putAll(headers);
            if (request.data().isEmpty()) signed.remove("content-type");
            DLFRequestSigner signer = signed.containsKey("x-acs-version") ? new DLFOpenApiSigner() : new DLFDefaultSigner(options.get("dlf.region"));
            try {
                return Map.of("Authorization", signer.authorization(request, key, "", signed));
            } catch (Exception e) {
                return Map.of("Authorization", "unsigned");
            }
        };
    }

    /** Sends without delay. The server writes a body apart from its headers, which otherwise costs 40 ms a request. */
    private static class PromptSockets extends javax.net.ServerSocketFactory {
        @Override
        public java.net.ServerSocket createServerSocket() throws java.io.IOException {
            return new java.net.ServerSocket() {
                @Override
                public java.net.Socket accept() throws java.io.IOException {
                    java.net.Socket socket = super.accept();
                    socket.setTcpNoDelay(true);
                    return socket;
                }
            };
        }

        @Override public java.net.ServerSocket createServerSocket(int port) { throw new UnsupportedOperationException(); }
        @Override public java.net.ServerSocket createServerSocket(int port, int backlog) { throw new UnsupportedOperationException(); }
        @Override public java.net.ServerSocket createServerSocket(int port, int backlog, InetAddress address) { throw new UnsupportedOperationException(); }
    }
}
