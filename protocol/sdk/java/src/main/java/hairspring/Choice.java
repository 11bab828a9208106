// SPDX-License-Identifier: Apache-2.0

package hairspring;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A request in full: {@code Choice.named("redeliver").key(order).permille(100).buggify()}. It is
 * immutable.
 */
public final class Choice {
  private static final int UNSET = -1;
  private static final int PERMILLE_DEFAULT = 250;
  private static final int REPLY_BYTES = 32;

  private static final String PATH = Line.variable("HAIRSPRING_CHOICES");
  private static final Long SEED = parseSeed(Line.variable("HAIRSPRING_SEED"));
  private static final AtomicLong DRAWS = new AtomicLong();

  private final String id;
  private final long key;
  private final String message;
  private final int permille;

  private Choice(String id, long key, String message, int permille) {
    this.id = id;
    this.key = key;
    this.message = message;
    this.permille = permille;
  }

  /** Starts a request. The id names it in reports. */
  public static Choice named(String id) {
    return new Choice(id, UNSET, "", UNSET);
  }

  /** Keeps the choice with its subject, such as a message, when shrinking removes earlier ones. */
  public Choice key(long key) {
    return new Choice(id, key, message, permille);
  }

  /** Says what a reply other than the default means. */
  public Choice message(String message) {
    return new Choice(id, key, message, permille);
  }

  /** Says how often a fault happens in a trial that enables it, from 0 to 1000. */
  public Choice permille(int permille) {
    return new Choice(id, key, message, permille);
  }

  /** Like {@link Hairspring#choose(int)}. */
  public int choose(int n) {
    return (int) choose((long) n);
  }

  /** Like {@link Hairspring#choose(int)}, for an n of less than 2^32. */
  public long choose(long n) {
    if (!Line.IS_ON || n < 2) {
      return 0;
    }
    if (!PATH.isEmpty()) {
      return ask(new Line("choose").text("id", id, Line.ID_BYTES).number("n", n), n);
    }
    return SEED == null ? 0 : Long.remainderUnsigned(draw(), n);
  }

  /** Like {@link Hairspring#buggify}. */
  public boolean buggify() {
    if (!Line.IS_ON) {
      return false;
    }
    if (!PATH.isEmpty()) {
      Line request = new Line("buggify").text("id", id, Line.ID_BYTES);
      return ask(permille < 0 ? request : request.number("permille", permille), 2) == 1;
    }
    return SEED != null
        && Long.remainderUnsigned(draw(), 1000) < (permille < 0 ? PERMILLE_DEFAULT : permille)
        && (mix(siteSeed()) & 1) == 1;
  }

  /** Finishes a request and sends it. Any reply but a number below n gives 0. */
  private long ask(Line request, long n) {
    if (key >= 0) {
      request.number("key", key);
    }
    try (RandomAccessFile device = new RandomAccessFile(PATH, "rw")) {
      device.write(request.text("msg", message, Line.MESSAGE_BYTES).end());
      byte[] reply = new byte[REPLY_BYTES];
      int length = Math.max(device.read(reply), 0);
      long number = Long.parseLong(new String(reply, 0, length, StandardCharsets.UTF_8).trim());
      return number >= 0 && number < n ? number : 0;
    } catch (IOException | NumberFormatException e) {
      return 0;
    }
  }

  private static Long parseSeed(String text) {
    try {
      return text.isEmpty() || text.startsWith("+") ? null : Long.parseUnsignedLong(text);
    } catch (NumberFormatException e) {
      return null;
    }
  }

  private long siteSeed() {
    long hash = 0xcbf29ce484222325L;
    for (byte unit : Line.cut(id, Line.ID_BYTES).getBytes(StandardCharsets.UTF_8)) {
      hash = (hash ^ Byte.toUnsignedInt(unit)) * 0x100000001b3L;
    }
    return SEED ^ hash;
  }

  private long draw() {
    long process = ProcessHandle.current().pid();
    return mix((siteSeed() ^ (process << 32)) + DRAWS.incrementAndGet() * 0x9e3779b97f4a7c15L);
  }

  private static long mix(long z) {
    z = (z ^ (z >>> 30)) * 0xbf58476d1ce4e5b9L;
    z = (z ^ (z >>> 27)) * 0x94d049bb133111ebL;
    return z ^ (z >>> 31);
  }
}
