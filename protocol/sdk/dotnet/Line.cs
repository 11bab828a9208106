// SPDX-License-Identifier: Apache-2.0

using System.Globalization;
using System.Text;

namespace Hairspring;

/// <summary>A line of the guest event protocol, version 2.</summary>
internal sealed class Line
{
    public const int IdBytes = 256;
    public const int MessageBytes = 512;
    private const int FileBytes = 256;
    private const int FunctionBytes = 128;
    private const int ValuesMax = 4;

    private readonly StringBuilder _json = new("HAIRSPRING_EVENT {\"v\":2");

    public Line(string kind) => Text("kind", kind);

    /// <summary>As much of the text as fits in that many bytes of UTF-8.</summary>
    public static byte[] Cut(string text, int limit)
    {
        byte[] bytes = Encoding.UTF8.GetBytes(text);
        if (bytes.Length <= limit)
        {
            return bytes;
        }
        while ((bytes[limit] & 0xc0) == 0x80)
        {
            limit--;
        }
        return bytes[..limit];
    }

    public Line Number(string name, long? number) => Json(name, number?.ToString(CultureInfo.InvariantCulture));

    /// <summary>Leaves out what is null or empty, as the other fields do.</summary>
    public Line Json(string name, string? json)
    {
        if (!string.IsNullOrEmpty(json))
        {
            Name(name).Append(json.Replace('\n', ' '));
        }
        return this;
    }

    public Line Text(string name, string? text, int limit = IdBytes)
    {
        if (string.IsNullOrEmpty(text))
        {
            return this;
        }
        Name(name).Append('"');
        foreach (char unit in Encoding.UTF8.GetString(Cut(text, limit)))
        {
            if (unit < ' ')
            {
                _json.Append("\\u").Append(((int)unit).ToString("x4", CultureInfo.InvariantCulture));
            }
            else
            {
                _json.Append(unit is '"' or '\\' ? "\\" : "").Append(unit);
            }
        }
        _json.Append('"');
        return this;
    }

    public Line Source(Source source)
    {
        Text("msg", source.Message, MessageBytes);
        if (!string.IsNullOrEmpty(source.File))
        {
            Name("loc").Append('{');
            Text("file", source.File, FileBytes).Number("line", source.Line);
            Text("func", source.Member, FunctionBytes);
            _json.Append('}');
        }
        return this;
    }

    public Line Values(ReadOnlySpan<long> values)
    {
        int count = Math.Min(values.Length, ValuesMax);
        for (int i = 0; i < count; i++)
        {
            _json.Append(i == 0 ? ",\"vals\":[" : ",").Append(values[i].ToString(CultureInfo.InvariantCulture));
            _json.Append(i + 1 == count ? "]" : "");
        }
        return this;
    }

    public byte[] End() => Encoding.UTF8.GetBytes(_json.Append("}\n").ToString());

    public void Send() => Channel.Send(End());

    private StringBuilder Name(string name) => _json.Append(_json[^1] == '{' ? "\"" : ",\"").Append(name).Append("\":");
}

/// <summary>What an assertion says, and where it is.</summary>
internal readonly record struct Source(string Message, string File, int Line, string Member);
