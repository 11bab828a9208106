/* SPDX-License-Identifier: Apache-2.0 */
/* A bundle: the text that replays one failure. docs/bundles.md gives the format. */
#pragma once

#include "protocol/base/hash.h"
#include "protocol/job/choice.h"
#include "protocol/job/target.h"

enum {
    HS_BUNDLE_FORMAT = 1,
    HS_BUNDLE_BYTES_MAX = 4 << 20,        /* of the bundle itself */
    HS_BUNDLE_INPUT_BYTES_MAX = 64 << 20, /* of a log that holds one */
    HS_BUNDLE_PARAMS_MAX = 4096,
    HS_BUNDLE_STEPS_MAX = 1000,
    HS_BUNDLE_HASH_DIGITS_MIN = 8, /* that name a stored one */
};

/* It owns every field. Lists are stb_ds arrays. */
typedef struct hs_bundle {
    uint64_t format; /* 0 for a bundle of the Rust original, which has no sum */
    char *header;    /* its first line */
    uint64_t seed;
    char *build;
    char *target;
    char *backend;
    hs_pair *params; /* use hs_pairs_set and hs_pairs_get */
    hs_choice *path;
    char **steps; /* labels for people; only the first HS_BUNDLE_STEPS_MAX are written */
} hs_bundle;

/* In the current format, from this build. */
hs_bundle *hs_bundle_new(const char *target, const char *backend, uint64_t seed);
void hs_bundle_free(hs_bundle *bundle);
HS_DEFINE_CLEANUP(hs_bundle *, hs_bundle_free)

/* The canonical text, which is UTF-8 and safe on a terminal. The caller frees it. One longer than
 * HS_BUNDLE_BYTES_MAX cannot be read back. */
char *hs_bundle_format(const hs_bundle *bundle);

/* SHA-256 of the canonical text. */
hs_digest hs_bundle_hash(const hs_bundle *bundle);

/* Finds the one bundle in text, which may be a whole log. -EBADMSG or -EFBIG. */
int hs_bundle_parse(const char *text, size_t size, hs_bundle **ret, hs_error *err);

/* Records an ad hoc target in params named "adhoc.KEY": what to run and its limits, with the names of
 * its variables but not their values, and nothing of where the project is. */
void hs_bundle_record_target(hs_bundle *bundle, const hs_target *target, const char *project);

/* Rebuilds that target for a project. Returns 1, or 0 if the bundle records none. Its env is empty, and
 * *ret_env_names is an array of the names that it had. All of it is untrusted. */
int hs_bundle_recorded_target(const hs_bundle *bundle, const char *project, hs_target **ret,
                              char ***ret_env_names, hs_error *err);
