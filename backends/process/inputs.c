/* SPDX-License-Identifier: Apache-2.0 */
/* Files outside the system's folders count as part of the program: its libraries, scripts and data. */
#include "backends/process/inputs.h"

#include "protocol/base/containers.h"
#include "protocol/base/hash.h"
#include "protocol/base/text.h"
#include "protocol/bundle/bundle.h"

#define FACT_PREFIX "target.input."
#define FACT_SUFFIX ".sha256"

/* Each takes a line of the bundle. The project's own come first. */
enum {
    INPUTS_MAX = 100
};

static bool is_of_system(const char *path) {
    static const char *const folders[] = {"/usr/", "/lib",   "/bin/", "/sbin/",
                                          "/etc/", "/proc/", "/sys/", "/dev/"};
    for (size_t i = 0; i < HS_COUNT(folders); i++)
        if (hs_text_after(path, folders[i]))
            return !hs_text_after(path, "/usr/local/");
    return false;
}

static const char *within_project(const hs_job *job, const char *path) {
    const char *rest = hs_text_after(path, job->project);
    return rest && *rest == '/' ? rest + 1 : NULL;
}

/* name is absolute, or relative to the project. */
static bool add_input(const hs_job *job, const char *name, json_object *facts) {
    HS_AUTO_FREE char *path = hs_job_path(job, name), *real = realpath(path, NULL);
    HS_AUTO_FREE char *fact = hs_format(FACT_PREFIX "%s" FACT_SUFFIX, name);
    hs_digest digest;
    hs_error ignored;
    if (!real || (is_of_system(real) && !within_project(job, real)) || hs_get(facts, fact) ||
        hs_digest_file(real, &digest, &ignored) < 0)
        return false;
    hs_set_text(facts, fact, digest.hex);
    return true;
}

/* Another schedule may not read them, and that must not look like a change. */
static void add_recorded(const hs_job *job, json_object *facts) {
    HS_CLEANUP(hs_bundle_freep) hs_bundle *bundle = NULL;
    hs_error ignored;
    if (!job->bundle || hs_bundle_parse(job->bundle, strlen(job->bundle), &bundle, &ignored) < 0)
        return;
    HS_FOREACH(param, bundle->params) {
        const char *rest = hs_text_after(param->name, FACT_PREFIX);
        if (!rest || !hs_text_ends_with(rest, FACT_SUFFIX))
            continue;
        HS_AUTO_FREE char *name = hs_strndup(rest, strlen(rest) - strlen(FACT_SUFFIX));
        add_input(job, name, facts);
    }
}

void hs_inputs_describe(const hs_job *job, const char *program, json_object *detail, json_object *facts) {
    hs_digest digest;
    hs_error ignored;
    if (hs_digest_file(program, &digest, &ignored) == 0)
        hs_set_text(facts, "target.exe.sha256", digest.hex);
    add_recorded(job, facts);

    HS_AUTO_FREE char *real_program = realpath(program, NULL);
    size_t count = 0;
    for (int outside = 0; outside < 2; outside++) {
        HS_VALUE_FOREACH(input, hs_get(detail, "inputs")) {
            const char *path = hs_value_text(input), *name = path ? within_project(job, path) : NULL;
            if (path && count < INPUTS_MAX && !hs_text_is(path, real_program) && (name == NULL) == outside)
                count += add_input(job, name ?: path, facts);
        }
    }
}
