// SPDX-License-Identifier: Apache-2.0

using System.Globalization;
using System.Runtime.InteropServices;
using System.Text;

namespace Hairspring;

/// <summary>The connection to Hairspring. It calls libc, because FileStream cannot set O_APPEND.</summary>
internal static class Channel
{
    private const int WriteOnly = 0x1, ReadWrite = 0x2, Create = 0x40, Append = 0x400, CloseOnExec = 0x80000;
    private const int AnyoneMayWrite = 0b110_110_110;
    private const int ReplyBytes = 32;

    private static readonly int Descriptor = Connect();
    private static readonly string ChoicesPath = Variable("HAIRSPRING_CHOICES");

    public static readonly bool IsOn = Descriptor >= 0;
    public static readonly ulong? Seed = Parse(Variable("HAIRSPRING_SEED"));

    public static bool Answers => ChoicesPath.Length > 0;

    public static void Send(byte[] line) => _ = Write(Descriptor, line, line.Length);

    /// <summary>Sends a request. Any reply but a number below n gives 0.</summary>
    public static long Ask(byte[] request, long n)
    {
        int device = Open(ChoicesPath, ReadWrite);
        if (device < 0)
        {
            return 0;
        }
        byte[] reply = new byte[ReplyBytes];
        nint length = Write(device, request, request.Length) > 0 ? Read(device, reply, ReplyBytes) : 0;
        _ = Close(device);
        ulong number = length > 0 ? Parse(Encoding.UTF8.GetString(reply, 0, (int)length).Trim()) ?? 0 : 0;
        return number < (ulong)n ? (long)number : 0;
    }

    private static string Variable(string name) => Environment.GetEnvironmentVariable(name) ?? "";

    private static ulong? Parse(string text) =>
        ulong.TryParse(text, NumberStyles.None, CultureInfo.InvariantCulture, out ulong number) ? number : null;

    private static int Connect()
    {
        string path = Variable("HAIRSPRING_CHANNEL");
        if (!OperatingSystem.IsLinux() || path.Length == 0 || Variable("HAIRSPRING_EVENTS") == "off")
        {
            return -1;
        }
        AppDomain.CurrentDomain.ProcessExit += (_, _) => Hs.Report();
        return Open(path, WriteOnly | Append | Create);
    }

    private static int Open(string path, int flags) =>
        Open(Encoding.UTF8.GetBytes(path + "\0"), flags | CloseOnExec, AnyoneMayWrite);

    [DllImport("libc", EntryPoint = "open")]
    private static extern int Open(byte[] path, int flags, int mode);

    [DllImport("libc", EntryPoint = "write")]
    private static extern nint Write(int descriptor, byte[] bytes, nint count);

    [DllImport("libc", EntryPoint = "read")]
    private static extern nint Read(int descriptor, [Out] byte[] bytes, nint count);

    [DllImport("libc", EntryPoint = "close")]
    private static extern int Close(int descriptor);
}
