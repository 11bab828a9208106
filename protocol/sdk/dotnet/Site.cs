// SPDX-License-Identifier: Apache-2.0

using System.Collections.Concurrent;

namespace Hairspring;

/// <summary>One result of one assertion. Counting it takes no lock, which would order the threads.</summary>
internal sealed class Site(Kind kind, string id, bool ok)
{
    private static readonly string[] Types = ["always", "always_or_unreachable", "sometimes", "reachable", "unreachable"];

    // A table for each kind and result. With a string for its key, a table needs no code compiled in a trial.
    private static readonly ConcurrentDictionary<string, Site>[] Seen = NewTables();

    private long _unsent;

    public static void Declare(Kind kind, string id, Source source) =>
        new Line("declare").Text("id", id).Text("type", Types[(int)kind]).Source(source).Send();

    public static void Evaluate(Kind kind, bool ok, string id, ReadOnlySpan<long> values, Source source)
    {
        ConcurrentDictionary<string, Site> seen = Seen[(2 * (int)kind) + (ok ? 1 : 0)];
        if (seen.TryGetValue(id, out Site? site))
        {
            Interlocked.Increment(ref site._unsent);
            return;
        }
        site = new Site(kind, id, ok);
        site.Begin().Source(source).Values(values).Send();
        // Only now, or another thread could fail unheard and exit while this one is preempted.
        seen.TryAdd(id, site);
    }

    public static void ReportAll()
    {
        foreach (ConcurrentDictionary<string, Site> seen in Seen)
        {
            foreach (Site site in seen.Values)
            {
                long count = Interlocked.Exchange(ref site._unsent, 0);
                if (count > 0)
                {
                    site.Begin().Number("count", count > 1 ? count : null).Send();
                }
            }
        }
    }

    private static ConcurrentDictionary<string, Site>[] NewTables()
    {
        var tables = new ConcurrentDictionary<string, Site>[2 * Types.Length];
        for (int i = 0; i < tables.Length; i++)
        {
            tables[i] = new();
        }
        return tables;
    }

    private Line Begin() =>
        new Line("assert").Text("id", id).Text("type", Types[(int)kind]).Json("ok", ok ? "true" : "false");
}
