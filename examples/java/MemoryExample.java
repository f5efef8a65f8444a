import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Records, recalls and deletes a memory over HTTP, with only Java 17.
 *
 * <pre>
 * memp serve --http 127.0.0.1:7070
 * java examples/java/MemoryExample.java http://127.0.0.1:7070
 * </pre>
 *
 * Set MEMP_TOKEN if the server has tokens. The JDK has no JSON library, so this builds its own
 * bodies; in an application, use Jackson or a client generated from schemas/openapi.json.
 */
public class MemoryExample {
    private static final Pattern ID = Pattern.compile("\"id\":\\s*\"([^\"]+)\"");

    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final String url;
    private final String token;

    MemoryExample(String url, String token) {
        this.url = url.replaceAll("/+$", "");
        this.token = token;
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        String url = args.length > 0 ? args[0] : "http://127.0.0.1:7070";
        var memory = new MemoryExample(url, System.getenv("MEMP_TOKEN"));

        String recorded = memory.call("record", """
                {"type": "project", "content": %s}
                """.formatted(quoted("Release with \"mvn deploy\",\nnever on Fridays.")));
        System.out.println("recorded " + recorded);

        System.out.println("recalled " + memory.call("recall", """
                {"query": "how do we release?", "token_budget": 500}
                """));

        Matcher id = ID.matcher(recorded);
        if (id.find()) {
            String request = "{\"id\": " + quoted(id.group(1)) + "}";
            System.out.println("deleted " + memory.call("delete_record", request));
        }
    }

    /** Runs one operation, and returns its result as JSON. */
    String call(String operation, String json) throws IOException, InterruptedException {
        var request = HttpRequest.newBuilder(URI.create(url + "/v1/" + operation))
                .timeout(Duration.ofSeconds(60))
                .header("Content-Type", "application/json")
                .POST(HttpRequest.BodyPublishers.ofString(json));
        if (token != null && !token.isBlank()) {
            request.header("Authorization", "Bearer " + token.strip());
        }
        var response = http.send(request.build(), HttpResponse.BodyHandlers.ofString());
        if (response.statusCode() != 200) {
            throw new IOException(operation + ": " + response.statusCode() + " " + response.body());
        }
        return response.body().strip();
    }

    /** The text as a JSON string. */
    static String quoted(String text) {
        var json = new StringBuilder("\"");
        for (char c : text.toCharArray()) {
            if (c == '"' || c == '\\' || c < ' ') {
                json.append("\\u%04x".formatted((int) c));
            } else {
                json.append(c);
            }
        }
        return json.append('"').toString();
    }
}
