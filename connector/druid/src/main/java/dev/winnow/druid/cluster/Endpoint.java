package dev.winnow.druid.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.winnow.core.InvalidInputException;
import dev.winnow.core.StorageException;
import dev.winnow.druid.segment.DruidSerdes;
import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.Base64;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLHandshakeException;
import javax.net.ssl.TrustManagerFactory;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** A JSON client for one URL, with Basic authentication and retries. It prints no credentials. */
public final class Endpoint {
  private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(10);
  private static final Duration REPLY_TIMEOUT = Duration.ofMinutes(5);
  private static final long FIRST_PAUSE_MILLIS = 200;
  private static final long LONGEST_PAUSE_MILLIS = 10_000;
  private static final int MOST_REDIRECTS = 3;
  private static final int MOST_QUOTED = 200;

  /** What a Router or a server that is busy, starting or not yet the leader answers. */
  private static final Set<Integer> TRANSIENT = Set.of(429, 502, 503, 504);

  private final URI base;
  private final HttpClient client;
  private final @Nullable String authorization;
  private final int retries;

  /**
   * An HTTP response.
   *
   * @param isOnlyAttempt false if an earlier attempt may have reached the server and had its effect
   */
  record Reply(int status, JsonNode body, boolean isOnlyAttempt) {
    boolean isOk() {
      return status / 100 == 2;
    }

    /** Whether the outcome is certain. It is not after a retry or a proxy's timeout. */
    boolean isFinal() {
      return isOnlyAttempt
          && (isOk()
              || (status / 100 == 4 && status != 408)
              || (status == 500 && body.has("error")));
    }

    String describe() {
      String said =
          Stream.of(
                  body.path("errorMessage"),
                  body.path("error"),
                  body.path("result").path("errorMsg"))
              .filter(JsonNode::isTextual)
              .map(JsonNode::asText)
              .findFirst()
              .orElse("");
      String excerpt = StringUtils.abbreviate(said.replaceAll("\\s+", " "), MOST_QUOTED);
      return "HTTP " + status + (said.isEmpty() ? "" : " (" + excerpt + ")");
    }
  }

  /**
   * Opens no connection yet.
   *
   * @param credentials user:password, or null
   * @param certificates a PEM file of trusted certificates, or null for the JVM's own
   */
  public Endpoint(
      String url, @Nullable String credentials, @Nullable Path certificates, int retries) {
    this.base = parse(url);
    this.authorization =
        credentials == null
            ? null
            : "Basic " + Base64.getEncoder().encodeToString(credentials.getBytes(UTF_8));
    this.retries = retries;
    HttpClient.Builder builder =
        HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .connectTimeout(CONNECT_TIMEOUT);
    this.client =
        (certificates == null ? builder : builder.sslContext(trusting(certificates))).build();
  }

  /** The error leaves out the URL, which may hold a password. */
  private static URI parse(String url) {
    if (!url.strip()
        .matches("https?://([A-Za-z0-9.-]+|\\[[0-9A-Fa-f:.]+])(:\\d{1,5})?(/[\\w./~-]*)?")) {
      throw new InvalidInputException(
          "Cannot use the URL of Druid",
          url.contains("@")
              ? "it holds credentials, which would be printed with it"
              : "it is not like https://host:9088",
          "Give the Router's address alone, and any credentials in WINNOW_DRUID_USER and"
              + " WINNOW_DRUID_PASSWORD");
    }
    return URI.create(url.strip().replaceAll("/+$", ""));
  }

  private static SSLContext trusting(Path file) {
    try (InputStream in = Files.newInputStream(file)) {
      KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
      store.load(null, null);
      for (Certificate certificate :
          CertificateFactory.getInstance("X.509").generateCertificates(in)) {
        store.setCertificateEntry("trusted-" + store.size(), certificate);
      }
      TrustManagerFactory trust =
          TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      trust.init(store);
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(null, trust.getTrustManagers(), null);
      return context;
    } catch (IOException | GeneralSecurityException e) {
      throw new InvalidInputException(
          "Cannot read the certificates in " + file, e.toString(), "Name a PEM file");
    }
  }

  static String encode(String text) {
    return URLEncoder.encode(text, UTF_8).replace("+", "%20");
  }

  /** The body of a reply that must be a success. */
  JsonNode require(Reply reply, String action) {
    if (reply.isOk() && !reply.body.isMissingNode()) {
      return reply.body;
    }
    throw new StorageException(
        "Cannot " + action + " at " + base,
        reply.isOk() ? "the answer is not JSON" : "it answered " + reply.describe(),
        switch (reply.status) {
          case 401 -> "Check the user and the password";
          case 403 -> "Give the user the permissions in docs/druid.md";
          case 200, 404, 405 ->
              "Name a Router with its management proxy on, or a Coordinator that is also the"
                  + " Overlord";
          default -> "See Druid's log";
        });
  }

  /** Sends a GET, or a POST if there is a body. The request must be idempotent. */
  Reply send(String path, @Nullable JsonNode body) {
    boolean isOnlyAttempt = true;
    for (int attempt = 0; ; attempt++) {
      String failure;
      try {
        HttpResponse<byte[]> response = follow(URI.create(base + path), body);
        if (!TRANSIENT.contains(response.statusCode())) {
          return new Reply(response.statusCode(), json(response.body()), isOnlyAttempt);
        }
        failure = "it answered HTTP " + response.statusCode();
        isOnlyAttempt = false;
      } catch (SSLHandshakeException e) {
        throw new StorageException(
            "Cannot reach Druid at " + base,
            "TLS failed (" + e.getMessage() + ")",
            "Name its certificate authority in the catalog's ca-file");
      } catch (IOException e) {
        failure = e instanceof ConnectException ? "nothing takes the connection" : e.toString();
        isOnlyAttempt &= e instanceof ConnectException;
      }
      if (attempt == retries) {
        throw new StorageException(
            "Cannot reach Druid at " + base, failure, "Check the address, and run it again");
      }
      long pause =
          Math.min(LONGEST_PAUSE_MILLIS, FIRST_PAUSE_MILLIS << Math.min(attempt, Byte.SIZE));
      pause(ThreadLocalRandom.current().nextLong(pause / 2, pause + 1));
    }
  }

  /** Follows redirects to the leader, since the JDK's client would drop the credentials. */
  private HttpResponse<byte[]> follow(URI first, @Nullable JsonNode body) throws IOException {
    URI uri = first;
    for (int redirects = 0; ; redirects++) {
      HttpRequest.Builder request =
          HttpRequest.newBuilder(uri).timeout(REPLY_TIMEOUT).header("Accept", "application/json");
      if (authorization != null) {
        request.header("Authorization", authorization);
      }
      if (body != null) {
        request
            .header("Content-Type", "application/json")
            .POST(HttpRequest.BodyPublishers.ofString(body.toString()));
      }
      HttpResponse<byte[]> response;
      try {
        response = client.send(request.build(), HttpResponse.BodyHandlers.ofByteArray());
      } catch (InterruptedException e) {
        throw interrupted(e);
      }
      Optional<String> leader = response.headers().firstValue("Location");
      if (response.statusCode() != 307 || leader.isEmpty() || redirects == MOST_REDIRECTS) {
        return response;
      }
      uri = uri.resolve(leader.get());
      if (base.getScheme().equals("https") && !"https".equals(uri.getScheme())) {
        throw new StorageException(
            "Will not follow the redirect from " + base,
            "it leaves TLS",
            "Name the Router, or turn Druid's plain-text port off");
      }
    }
  }

  private static JsonNode json(byte[] body) {
    try {
      return DruidSerdes.JSON.readTree(body);
    } catch (IOException notJson) {
      return MissingNode.getInstance();
    }
  }

  static void pause(long millis) {
    try {
      Thread.sleep(millis);
    } catch (InterruptedException e) {
      throw interrupted(e);
    }
  }

  private static StorageException interrupted(InterruptedException e) {
    Thread.currentThread().interrupt();
    return new StorageException("Stopped waiting for Druid", e);
  }

  @Override
  public String toString() {
    return base.toString();
  }
}
