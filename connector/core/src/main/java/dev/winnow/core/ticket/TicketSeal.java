package dev.winnow.core.ticket;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.winnow.core.StorageException;
import dev.winnow.core.ledger.Digest;
import dev.winnow.core.people.Identifier;
import dev.winnow.core.people.Ticket;
import dev.winnow.core.secret.Secret;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import javax.crypto.Cipher;
import javax.crypto.Mac;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/**
 * Keeps what an erasure learnt from a person's rows, such as the account behind an address. Once
 * those rows are gone, a second run could not learn it again, and would miss that account's other
 * rows. The key is made from the ticket's own identifiers and the ledger's secret.
 */
final class TicketSeal {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final SecureRandom RANDOM = new SecureRandom();
  private static final int NONCE_BYTES = 12;
  private static final int TAG_BITS = 128;

  private final Mac mac;
  private final IdentityHashMap<Ticket, String> requests = new IdentityHashMap<>();

  record Learnt(String kind, String value, boolean shared, Set<Long> pinned) {}

  TicketSeal(Secret secret) {
    this.mac = secret.newMac();
  }

  /** The same for the same request, whatever the order and the letter case of its identifiers. */
  String request(Ticket given) {
    return requests.computeIfAbsent(given, same -> Digest.of(digest("request", given)).toString());
  }

  private byte[] digest(String purpose, Ticket given) {
    return mac.doFinal(
        given.identifiers().stream()
            .map(Identifier::canonical)
            .sorted()
            .distinct()
            .collect(Collectors.joining("\0", purpose + "\0" + given.name() + "\0", ""))
            .getBytes(UTF_8));
  }

  @Nullable String seal(Ticket given, Ticket erased) {
    List<Learnt> learnt =
        erased.identifiers().stream()
            .filter(
                each ->
                    !given.identifiers().contains(each)
                        || erased.shared().contains(each)
                        || erased.pinned().containsKey(each))
            .map(
                each ->
                    new Learnt(
                        each.kind(),
                        each.value(),
                        erased.shared().contains(each),
                        erased.pinned().getOrDefault(each, Set.of())))
            .toList();
    if (learnt.isEmpty()) {
      return null;
    }
    byte[] nonce = new byte[NONCE_BYTES];
    RANDOM.nextBytes(nonce);
    try {
      byte[] text =
          cipher(Cipher.ENCRYPT_MODE, given, nonce).doFinal(JSON.writeValueAsBytes(learnt));
      return Base64.getEncoder()
          .encodeToString(
              ByteBuffer.allocate(NONCE_BYTES + text.length).put(nonce).put(text).array());
    } catch (GeneralSecurityException | IOException e) {
      throw new IllegalStateException("Every JDK has AES", e);
    }
  }

  /** The ticket as it was erased. */
  Ticket open(Ticket given, TicketRecord record) {
    Map<Identifier, Set<Long>> pinned = new HashMap<>();
    Set<Identifier> shared = new HashSet<>();
    Set<Identifier> all = new LinkedHashSet<>(given.identifiers());
    for (Learnt learnt :
        record.sealed() == null ? new Learnt[0] : decrypt(given, record.sealed())) {
      Identifier identifier = new Identifier(learnt.kind, learnt.value);
      all.add(identifier);
      if (learnt.shared) {
        shared.add(identifier);
      }
      if (!learnt.pinned.isEmpty()) {
        pinned.put(identifier, learnt.pinned);
      }
    }
    return new Ticket(given.name(), List.copyOf(all), shared, record.erasedAt(), pinned);
  }

  private Learnt[] decrypt(Ticket given, String sealed) {
    try {
      byte[] bytes = Base64.getDecoder().decode(sealed);
      Cipher cipher = cipher(Cipher.DECRYPT_MODE, given, Arrays.copyOf(bytes, NONCE_BYTES));
      return JSON.readValue(
          cipher.doFinal(bytes, NONCE_BYTES, bytes.length - NONCE_BYTES), Learnt[].class);
    } catch (GeneralSecurityException | IOException | IllegalArgumentException e) {
      throw StorageException.damaged(
          "The record of the ticket " + given.name(), "it cannot be decrypted");
    }
  }

  private Cipher cipher(int mode, Ticket given, byte[] nonce) throws GeneralSecurityException {
    Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
    cipher.init(
        mode,
        new SecretKeySpec(digest("seal", given), "AES"),
        new GCMParameterSpec(TAG_BITS, nonce));
    return cipher;
  }
}
