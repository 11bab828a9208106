/* SPDX-License-Identifier: Apache-2.0 */
/* The places and names by which code that is not the user's is known. */
#include "backends/process/native/symbols/origin.h"

#include <fnmatch.h>

#include "protocol/base/macro.h"

static bool matches_any(const char *text, const char *const *patterns) {
    for (; *patterns; patterns++)
        if (fnmatch(*patterns, text, 0) == 0)
            return true;
    return false;
}

bool hs_is_system_module(const char *path) {
    static const char *const patterns[] = {
        "/bin/*",         "/lib/*",      "/lib64/*",     "/sbin/*",       "/usr/bin/*",
        "/usr/lib*",      "/usr/sbin/*", "*/ld-linux*",  "*/libc.so*",    "*/libc++*.so*",
        "*/libgcc_s.so*", "*/libjvm.so", "*/libpython*", "*/libstd-*.so", "*/libstdc++.so*",
        "*/lib*san.so*",  NULL,
    };
    return matches_any(path, patterns);
}

bool hs_is_library_source(const char *path) {
    static const char *const patterns[] = {
        /* C and C++ */
        "/usr/include/*",
        "/usr/local/include/*",
        "/usr/lib*",
        "*/include/c++/*",
        "*/lib/gcc/*",
        "*/lib/clang/*",
        "*/libstdc++-v3/*",
        "*/libsanitizer/*",
        "*/compiler-rt/*",
        "*/sysdeps/*",
        /* Rust */
        "/rustc/*",
        "/rust/deps/*",
        "*/lib/rustlib/*",
        "*cargo/registry/*",
        "*cargo/git/*",
        /* Go */
        "/usr/local/go/*",
        "/usr/share/go*",
        "*/pkg/mod/*",
        "*/src/runtime/*.go",
        "*/src/runtime/*.s",
        NULL,
    };
    return matches_any(path, patterns);
}

bool hs_is_library_function(const char *name) {
    /* glibc's abort is cold code, which the linker puts ahead of the user's in a static program. */
    static const char *const patterns[] = {
        "_*",      "abort",    "operator new*", "operator delete*", "std::*",
        "core::*", "alloc::*", "rust_*",        "runtime.*",        NULL,
    };
    /* Rust writes a method as <Type as Trait>::name. */
    return matches_any(name + (name[0] == '<'), patterns);
}
