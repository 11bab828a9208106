/* SPDX-License-Identifier: Apache-2.0 */
/* Assertions and choices for a program that Hairspring tests. For C99 and C++11, with GCC or Clang.
 * Link with -lhairspring, or compile hairspring.c with the program.
 *
 *     HS_ALWAYS(balance >= 0, "solvent", "the account is never overdrawn", balance);
 *     if (hs_buggify("disk full"))
 *         return -ENOSPC;
 *
 * Outside Hairspring nothing here has any effect. Every call is thread-safe, and leaves errno alone. */
#ifndef HAIRSPRING_H
#define HAIRSPRING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HS_SDK_VERSION "0.2.0"

/* After the id come a message and up to four integers to show with a failure. Id and message are string
 * literals. The condition is evaluated once, and the integers only under Hairspring. Each assertion is
 * declared when the program starts, so that one that is never reached can be reported. */

/* Fails the trial if false. It should be reached in some trial. */
#define HS_ALWAYS(condition, id, ...) HS_ASSERT_("always", condition, id, __VA_ARGS__)

/* Fails the trial if false. It need not be reached. */
#define HS_ALWAYS_OR_UNREACHABLE(condition, id, ...)                                                         \
    HS_ASSERT_("always_or_unreachable", condition, id, __VA_ARGS__)

/* Should be true at least once in some trial. */
#define HS_SOMETIMES(condition, id, ...) HS_ASSERT_("sometimes", condition, id, __VA_ARGS__)

/* Should be reached in some trial. */
#define HS_REACHABLE(id, ...) HS_ASSERT_("reachable", true, id, __VA_ARGS__)

/* Fails the trial if reached. */
#define HS_UNREACHABLE(id, ...) HS_ASSERT_("unreachable", false, id, __VA_ARGS__)

#define HS_WORK(count) hs_work(count)

/* For a key or a rate that is left out. */
#define HS_UNSET (-1)

#ifdef __cplusplus
extern "C" {
#endif

/* The program and each shared object have a copy of their own, with its own assertions. */
#pragma GCC visibility push(hidden)

/* A number below n, which the search steers. Make 0 the plainest case: it is the default, and shrinking
 * moves towards it. */
uint32_t hs_choose(uint32_t n);

/* Whether to inject this fault now. The default is false. */
bool hs_buggify(const char *id);

/* The same in full. A key, such as a message's number, keeps the choice with its subject when shrinking
 * removes earlier ones. The message, or NULL, says what a reply other than the default means. Permille is
 * how often the fault happens in a trial that enables it. */
uint32_t hs_choose_with(const char *id, uint32_t n, int64_t key, const char *message);
bool hs_buggify_with(const char *id, int permille, int64_t key, const char *message);

/* Counts units of useful work. */
void hs_work(uint64_t count);

/* Adds a step to a failure's trace. Data is JSON text, or NULL. */
void hs_event(const char *name, const char *data);

/* Records a client's operation. Type is "invoke" before it starts, and "ok", "fail" or "info" (outcome
 * unknown) after it ends. Key and value are JSON text, or NULL. */
void hs_operation(uint64_t process, const char *type, const char *function, const char *key,
                  const char *value);

/* Says that set-up is over. */
void hs_ready(void);

/* Sends the counts so far. exit() does it; call it before _exit() or exec. No verdict depends on it. */
void hs_report(void);

/* ---- What the macros expand to. Not part of the interface. ---- */

typedef struct hs_site_ {
    const char *type, *id, *message, *file;
    uint32_t line;
    const char *function;
    struct hs_site_ *next;
    bool seen[2]; /* these two are indexed by the result */
    uint64_t unsent[2];
} hs_site_;

extern bool hs_is_on_;
bool hs_declare_(hs_site_ *site);
void hs_evaluate_(hs_site_ *site, bool ok, const char *function, const int64_t *values, size_t count);

#pragma GCC visibility pop

#define HS_MESSAGE_(message, ...) "" message
#define HS_VALUES_(message, a, b, c, d, ...)                                                                 \
    { (int64_t)(a), (int64_t)(b), (int64_t)(c), (int64_t)(d) }
#define HS_SEVENTH_(a, b, c, d, e, f, g, ...) g
#define HS_COUNT_(...) HS_SEVENTH_(__VA_ARGS__, at_most_four_values, 4, 3, 2, 1, 0, )
#define HS_SITE_(type, id, function, ...)                                                                    \
    {                                                                                                        \
        type, "" id, HS_MESSAGE_(__VA_ARGS__, ), __FILE__, __LINE__, function, NULL, {0, 0}, {               \
            0, 0                                                                                             \
        }                                                                                                    \
    }

#define HS_ASSERT_(type, condition, id, ...)                                                                 \
    do {                                                                                                     \
        HS_DEFINE_SITE_(type, id, __VA_ARGS__);                                                              \
        const bool hs_ok_ = (condition) ? true : false;                                                      \
        if (__builtin_expect(hs_is_on_, 0)) {                                                                \
            const int64_t hs_values_[] = HS_VALUES_(__VA_ARGS__, 0, 0, 0, 0, );                              \
            hs_evaluate_(hs_here_, hs_ok_, __func__, hs_values_, HS_COUNT_(__VA_ARGS__));                    \
        }                                                                                                    \
    } while (0)

#ifdef __cplusplus
}

/* GCC cannot put the statics of templates and inline functions in a section, so C++ declares each site
 * from a static initialiser. */
template <class Place> struct hs_holder_ {
    static hs_site_ site;
    static const bool declared;
};
template <class Place> hs_site_ hs_holder_<Place>::site = Place::site();
template <class Place> const bool hs_holder_<Place>::declared = hs_declare_(&site);

#define HS_DEFINE_SITE_(type, id, ...)                                                                       \
    struct hs_place_ {                                                                                       \
        static constexpr hs_site_ site() {                                                                   \
            return HS_SITE_(type, id, NULL, __VA_ARGS__);                                                    \
        }                                                                                                    \
    };                                                                                                       \
    hs_site_ *const hs_here_ = ((void)&hs_holder_<hs_place_>::declared, &hs_holder_<hs_place_>::site)

#else

#if __has_attribute(retain)
#define HS_KEPT_ __attribute__((used, retain))
#else
#define HS_KEPT_ __attribute__((used))
#endif

#define HS_DEFINE_SITE_(type, id, ...)                                                                       \
    static hs_site_ hs_site_here_ = HS_SITE_(type, id, __func__, __VA_ARGS__);                               \
    static hs_site_ *const hs_here_ HS_KEPT_ __attribute__((section("hairspring_sites"))) = &hs_site_here_

#endif

#endif
