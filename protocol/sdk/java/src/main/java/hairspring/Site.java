// SPDX-License-Identifier: Apache-2.0

package hairspring;

import hairspring.Hairspring.Kind;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** One result of one assertion. Counting it takes no lock, which would order the threads. */
final class Site {
  private static final Map<Kind, Map<String, Site>> TRUES = new EnumMap<>(Kind.class);
  private static final Map<Kind, Map<String, Site>> FALSES = new EnumMap<>(Kind.class);

  static {
    for (Kind kind : Kind.values()) {
      TRUES.put(kind, new ConcurrentHashMap<>());
      FALSES.put(kind, new ConcurrentHashMap<>());
    }
  }

  private final Kind kind;
  private final String id;
  private final boolean ok;
  private final AtomicLong unsent = new AtomicLong();

  private Site(Kind kind, String id, boolean ok) {
    this.kind = kind;
    this.id = id;
    this.ok = ok;
  }

  static Line begin(String event, Kind kind, String id) {
    String type = kind.name().toLowerCase(Locale.ROOT);
    return new Line(event).text("id", id, Line.ID_BYTES).text("type", type, Line.ID_BYTES);
  }

  private Line begin() {
    return begin("assert", kind, id).json("ok", Boolean.toString(ok));
  }

  static void evaluate(Kind kind, boolean ok, String id, String message, long[] values) {
    Map<String, Site> seen = (ok ? TRUES : FALSES).get(kind);
    Site site = seen.get(id);
    if (site != null) {
      site.unsent.incrementAndGet();
      return;
    }
    site = new Site(kind, id, ok);
    site.begin().source(message).values(values).send();
    // Only now, or another thread could fail unheard and exit while this one is preempted.
    seen.putIfAbsent(id, site);
  }

  static void reportAll() {
    for (Kind kind : Kind.values()) {
      report(FALSES.get(kind).values());
      report(TRUES.get(kind).values());
    }
  }

  private static void report(Iterable<Site> sites) {
    for (Site site : sites) {
      long count = site.unsent.getAndSet(0);
      if (count > 0) {
        (count > 1 ? site.begin().number("count", count) : site.begin()).send();
      }
    }
  }
}
