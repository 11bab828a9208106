/* SPDX-License-Identifier: Apache-2.0 */
/* Attributes and small macros that every program uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HS_CLEANUP(function) __attribute__((cleanup(function)))
#define HS_PRINTF(format_index, first_index) __attribute__((format(printf, format_index, first_index)))
#define HS_NORETURN __attribute__((noreturn))

#define HS_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Each argument is evaluated once, the first one first. The counter keeps nested uses' names apart. */
#define HS_MIN(a, b) HS_PICK_(a, <, b, __COUNTER__)
#define HS_MAX(a, b) HS_PICK_(a, >, b, __COUNTER__)
#define HS_PICK_(a, beats, b, counter) HS_PICK_NUMBERED_(a, beats, b, counter)
#define HS_PICK_NUMBERED_(a, beats, b, n)                                                                    \
    ({                                                                                                       \
        __typeof__((a) + (b)) first_##n = (a), second_##n = (b);                                             \
        first_##n beats second_##n ? first_##n : second_##n;                                                 \
    })

/* The struct of which pointer is the given member. */
#define HS_CONTAINER(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

/* Binary search: the first index below count at which condition holds, or count. It is an expression in
 * index that is false up to some place and true from there on. */
#define HS_FIRST_INDEX(index, count, condition)                                                              \
    ({                                                                                                       \
        size_t low_ = 0;                                                                                     \
        for (size_t high_ = (count); low_ < high_;) {                                                        \
            size_t index = low_ + (high_ - low_) / 2;                                                        \
            if (condition)                                                                                   \
                high_ = index;                                                                               \
            else                                                                                             \
                low_ = (index) + 1;                                                                          \
        }                                                                                                    \
        low_;                                                                                                \
    })

#define HS_KIB (UINT64_C(1) << 10)
#define HS_MIB (UINT64_C(1) << 20)
#define HS_GIB (UINT64_C(1) << 30)

/* Hands a pointer or a descriptor to a new owner, and leaves the variable empty. */
#define HS_TAKE(variable)                                                                                    \
    ({                                                                                                       \
        __typeof__(variable) taken_ = (variable);                                                            \
        (variable) = NULL;                                                                                   \
        taken_;                                                                                              \
    })
#define HS_TAKE_FD(variable)                                                                                 \
    ({                                                                                                       \
        int taken_ = (variable);                                                                             \
        (variable) = -1;                                                                                     \
        taken_;                                                                                              \
    })

/* Defines NAMEp, the form of a destructor that HS_CLEANUP needs. */
#define HS_DEFINE_CLEANUP(type, name)                                                                        \
    static inline void name##p(__typeof__(type) *pointer) {                                                  \
        name(*pointer);                                                                                      \
    }

/* For our own bugs only, never for input. It stays on in release builds. */
#define HS_ASSERT(condition)                                                                                 \
    (__builtin_expect(!!(condition), 1) ? (void)0 : hs_assert_failed(#condition, __FILE__, __LINE__))
HS_NORETURN void hs_assert_failed(const char *condition, const char *file, int line);
