// SPDX-License-Identifier: Apache-2.0

namespace Hairspring;

/// <summary>The kinds of assertion, for <see cref="Hs.Declare"/>.</summary>
public enum Kind
{
    /// <summary>See <see cref="Hs.Always"/>.</summary>
    Always,

    /// <summary>See <see cref="Hs.AlwaysOrUnreachable"/>.</summary>
    AlwaysOrUnreachable,

    /// <summary>See <see cref="Hs.Sometimes"/>.</summary>
    Sometimes,

    /// <summary>See <see cref="Hs.Reachable"/>.</summary>
    Reachable,

    /// <summary>See <see cref="Hs.Unreachable"/>.</summary>
    Unreachable,
}
