// SPDX-License-Identifier: Apache-2.0

namespace Hairspring;

/// <summary>Choices: asked of the engine where it answers, and otherwise drawn from the trial's seed.</summary>
internal static class Choices
{
    private const int PermilleDefault = 250;

    private static ulong s_draws;

    public static long Choose(long n, string id, long? key, string message)
    {
        if (Channel.Answers)
        {
            return Ask(new Line("choose").Text("id", id).Number("n", n), key, message, n);
        }
        return Channel.Seed is ulong seed ? (long)(Draw(seed ^ Hash(id)) % (ulong)n) : 0;
    }

    public static bool Buggify(string id, int? permille, long? key, string message)
    {
        if (Channel.Answers)
        {
            return Ask(new Line("buggify").Text("id", id).Number("permille", permille), key, message, 2) == 1;
        }
        return Channel.Seed is ulong seed
            && (int)(Draw(seed ^ Hash(id)) % 1000) < (permille ?? PermilleDefault)
            && Mix(seed ^ Hash(id)) % 2 == 1;
    }

    private static long Ask(Line request, long? key, string message, long n) =>
        Channel.Ask(request.Number("key", key).Text("msg", message, Line.MessageBytes).End(), n);

    private static ulong Hash(string id)
    {
        ulong hash = 0xcbf29ce484222325;
        foreach (byte unit in Line.Cut(id, Line.IdBytes))
        {
            hash = (hash ^ unit) * 0x100000001b3;
        }
        return hash;
    }

    private static ulong Draw(ulong siteSeed) =>
        Mix((siteSeed ^ ((ulong)Environment.ProcessId << 32)) + (Interlocked.Increment(ref s_draws) * 0x9e3779b97f4a7c15));

    private static ulong Mix(ulong z)
    {
        z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
        z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
        return z ^ (z >> 31);
    }
}
