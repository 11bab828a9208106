// SPDX-License-Identifier: Apache-2.0

using System.Runtime.CompilerServices;

namespace Hairspring;

/// <summary>Assertions and choices for a program that Hairspring tests.</summary>
/// <remarks>
/// An assertion takes an id, a message, and up to four integers to show with a failure. Outside Hairspring
/// nothing here has any effect. Every method is thread-safe.
/// </remarks>
/// <example><c>Hs.Always(balance >= 0, "solvent", "the account is never overdrawn", [balance]);</c></example>
public static class Hs
{
    private static readonly string[] Stages = ["invoke", "ok", "fail", "info"];

    private static long s_unsentWork;

    /// <summary>Makes an assertion known, so that it can be reported if it is never reached.</summary>
    public static void Declare(
        Kind kind, string id, string message = "",
        [CallerFilePath] string file = "", [CallerLineNumber] int line = 0, [CallerMemberName] string member = "")
    {
        if (Channel.IsOn)
        {
            Site.Declare(kind, id, new(message, file, line, member));
        }
    }

    /// <summary>Fails the trial if the condition is false. It should be reached in some trial.</summary>
    public static void Always(
        bool condition, string id, string message = "", ReadOnlySpan<long> values = default,
        [CallerFilePath] string file = "", [CallerLineNumber] int line = 0, [CallerMemberName] string member = "")
    {
        if (Channel.IsOn)
        {
            Site.Evaluate(Kind.Always, condition, id, values, new(message, file, line, member));
        }
    }

    /// <summary>Fails the trial if the condition is false. It need not be reached.</summary>
    public static void AlwaysOrUnreachable(
        bool condition, string id, string message = "", ReadOnlySpan<long> values = default,
        [CallerFilePath] string file = "", [CallerLineNumber] int line = 0, [CallerMemberName] string member = "")
    {
        if (Channel.IsOn)
        {
            Site.Evaluate(Kind.AlwaysOrUnreachable, condition, id, values, new(message, file, line, member));
        }
    }

    /// <summary>The condition should be true at least once in some trial.</summary>
    public static void Sometimes(
        bool condition, string id, string message = "", ReadOnlySpan<long> values = default,
        [CallerFilePath] string file = "", [CallerLineNumber] int line = 0, [CallerMemberName] string member = "")
    {
        if (Channel.IsOn)
        {
            Site.Evaluate(Kind.Sometimes, condition, id, values, new(message, file, line, member));
        }
    }

    /// <summary>This should be reached in some trial.</summary>
    public static void Reachable(
        string id, string message = "", ReadOnlySpan<long> values = default,
        [CallerFilePath] string file = "", [CallerLineNumber] int line = 0, [CallerMemberName] string member = "")
    {
        if (Channel.IsOn)
        {
            Site.Evaluate(Kind.Reachable, true, id, values, new(message, file, line, member));
        }
    }

    /// <summary>Fails the trial.</summary>
    public static void Unreachable(
        string id, string message = "", ReadOnlySpan<long> values = default,
        [CallerFilePath] string file = "", [CallerLineNumber] int line = 0, [CallerMemberName] string member = "")
    {
        if (Channel.IsOn)
        {
            Site.Evaluate(Kind.Unreachable, false, id, values, new(message, file, line, member));
        }
    }

    /// <summary>
    /// A number below n, which the search steers. Make 0 the plainest case: it is the default, and shrinking
    /// moves towards it.
    /// </summary>
    /// <param name="n">How many cases there are.</param>
    /// <param name="id">Names the choice in reports.</param>
    /// <param name="key">Keeps it with its subject, such as a message, when shrinking removes earlier ones.</param>
    /// <param name="message">Says what a reply other than the default means.</param>
    public static int Choose(int n, string id = "choose", long? key = null, string message = "") =>
        (int)Choose((long)n, id, key, message);

    /// <summary>As the other overload, for an n of less than 2^32.</summary>
    public static long Choose(long n, string id = "choose", long? key = null, string message = "") =>
        Channel.IsOn && n >= 2 ? Choices.Choose(n, id, key, message) : 0;

    /// <summary>Whether to inject this fault now. The default is false.</summary>
    /// <param name="id">Names the fault in reports.</param>
    /// <param name="permille">How often it happens in a trial that enables it, from 0 to 1000.</param>
    /// <param name="key">Keeps it with its subject, such as a message, when shrinking removes earlier ones.</param>
    /// <param name="message">Says what the fault is.</param>
    public static bool Buggify(string id, int? permille = null, long? key = null, string message = "") =>
        Channel.IsOn && Choices.Buggify(id, permille, key, message);

    /// <summary>Counts units of useful work.</summary>
    public static void Work(long count = 1)
    {
        if (Channel.IsOn)
        {
            Interlocked.Add(ref s_unsentWork, count);
        }
    }

    /// <summary>Adds a step to a failure's trace. The data is JSON text.</summary>
    public static void Event(string name, string? data = null)
    {
        if (Channel.IsOn)
        {
            new Line("event").Text("name", name).Json("data", data).Send();
        }
    }

    /// <summary>Records a client's operation. Key and value are JSON text.</summary>
    public static void Operation(long process, Stage stage, string function, string? key = null, string? value = null)
    {
        if (Channel.IsOn)
        {
            Line line = new Line("op").Number("process", process).Text("type", Stages[(int)stage]);
            line.Text("f", function).Json("key", key).Json("value", value).Send();
        }
    }

    /// <summary>Says that set-up is over.</summary>
    public static void Ready()
    {
        if (Channel.IsOn)
        {
            new Line("ready").Send();
        }
    }

    /// <summary>Sends the counts so far. A normal exit does it. No verdict depends on it.</summary>
    public static void Report()
    {
        if (!Channel.IsOn)
        {
            return;
        }
        Site.ReportAll();
        long work = Interlocked.Exchange(ref s_unsentWork, 0);
        if (work > 0)
        {
            new Line("work").Number("ops", work).Send();
        }
    }
}
