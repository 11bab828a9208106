// SPDX-License-Identifier: Apache-2.0

package hairspring;

import java.util.Locale;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Assertions and choices for a program that Hairspring tests.
 *
 * <pre>{@code
 * Hairspring.always(balance >= 0, "solvent", "the account is never overdrawn", balance);
 * if (Hairspring.buggify("disk full")) {
 *   throw new IOException("injected");
 * }
 * }</pre>
 *
 * <p>An assertion takes an id, a message, and up to four integers to show with a failure. Outside
 * Hairspring nothing here has any effect. Every method is thread-safe.
 */
public final class Hairspring {
  /** The kinds of assertion, for {@link #declare}. */
  public enum Kind {
    ALWAYS,
    ALWAYS_OR_UNREACHABLE,
    SOMETIMES,
    REACHABLE,
    UNREACHABLE
  }

  /** How far an operation has got. */
  public enum Stage {
    /** It is about to start. */
    INVOKE,
    /** It took effect. */
    OK,
    /** It had no effect. */
    FAIL,
    /** Its outcome is unknown. */
    INFO
  }

  private static final AtomicLong UNSENT_WORK = new AtomicLong();

  static {
    if (Line.IS_ON) {
      reportAtExit();
    }
  }

  private Hairspring() {}

  /** Makes an assertion known, so that it can be reported if it is never reached. */
  public static void declare(Kind kind, String id, String message) {
    if (Line.IS_ON) {
      Site.begin("declare", kind, id).source(message).send();
    }
  }

  /** Fails the trial if the condition is false. It should be reached in some trial. */
  public static void always(boolean condition, String id, String message, long... values) {
    if (Line.IS_ON) {
      Site.evaluate(Kind.ALWAYS, condition, id, message, values);
    }
  }

  /** Fails the trial if the condition is false. It need not be reached. */
  public static void alwaysOrUnreachable(
      boolean condition, String id, String message, long... values) {
    if (Line.IS_ON) {
      Site.evaluate(Kind.ALWAYS_OR_UNREACHABLE, condition, id, message, values);
    }
  }

  /** The condition should be true at least once in some trial. */
  public static void sometimes(boolean condition, String id, String message, long... values) {
    if (Line.IS_ON) {
      Site.evaluate(Kind.SOMETIMES, condition, id, message, values);
    }
  }

  /** This should be reached in some trial. */
  public static void reachable(String id, String message, long... values) {
    if (Line.IS_ON) {
      Site.evaluate(Kind.REACHABLE, true, id, message, values);
    }
  }

  /** Fails the trial. */
  public static void unreachable(String id, String message, long... values) {
    if (Line.IS_ON) {
      Site.evaluate(Kind.UNREACHABLE, false, id, message, values);
    }
  }

  /**
   * Gives a number below n, which the search steers. Make 0 the plainest case: it is the default,
   * and shrinking moves towards it. {@link Choice} has more options.
   */
  public static int choose(int n) {
    return Line.IS_ON ? Choice.named("choose").choose(n) : 0;
  }

  /** Says whether to inject this fault now. The default is false. */
  public static boolean buggify(String id) {
    return Line.IS_ON && Choice.named(id).buggify();
  }

  /** Counts units of useful work. */
  public static void work(long count) {
    if (Line.IS_ON) {
      UNSENT_WORK.addAndGet(count);
    }
  }

  /** Adds a step to a failure's trace. The data is JSON text, or null. */
  public static void event(String name, String data) {
    if (Line.IS_ON) {
      new Line("event").text("name", name, Line.ID_BYTES).json("data", data).send();
    }
  }

  /** Records a client's operation. Key and value are JSON text, or null. */
  public static void operation(
      long process, Stage stage, String function, String key, String value) {
    if (Line.IS_ON) {
      new Line("op")
          .number("process", process)
          .text("type", stage.name().toLowerCase(Locale.ROOT), Line.ID_BYTES)
          .text("f", function, Line.ID_BYTES)
          .json("key", key)
          .json("value", value)
          .send();
    }
  }

  /** Says that set-up is over. */
  public static void ready() {
    if (Line.IS_ON) {
      new Line("ready").send();
    }
  }

  /** Sends the counts so far. An exit does it; a halt does not. No verdict depends on it. */
  public static void report() {
    if (Line.IS_ON) {
      Site.reportAll();
      long work = UNSENT_WORK.getAndSet(0);
      if (work > 0) {
        new Line("work").number("ops", work).send();
      }
    }
  }

  private static void reportAtExit() {
    Thread hook =
        new Thread("hairspring-report") {
          @Override
          public void run() {
            report();
          }
        };
    try {
      Runtime.getRuntime().addShutdownHook(hook);
    } catch (IllegalStateException e) {
      // The first assertion is in a shutdown hook. Only its later counts are lost.
    }
  }
}
