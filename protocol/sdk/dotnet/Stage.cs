// SPDX-License-Identifier: Apache-2.0

namespace Hairspring;

/// <summary>How far an operation has got.</summary>
public enum Stage
{
    /// <summary>It is about to start.</summary>
    Invoke,

    /// <summary>It took effect.</summary>
    Ok,

    /// <summary>It had no effect.</summary>
    Fail,

    /// <summary>Its outcome is unknown.</summary>
    Info,
}
