/* SPDX-License-Identifier: Apache-2.0 */
/* Turns a command or a model's path into a target. */
#include "ctl/target/adhoc.h"

#include <unistd.h>
#include <utf8proc.h>

#include "protocol/base/alloc.h"
#include "protocol/base/text.h"
#include "protocol/job/target.h"

/* What a program needs in order to find its runtime and behave as it does in the caller's shell.
 * docs/commands.md lists them too. */
static const char *const standard_variables[] = {
    "PATH",
    "HOME",
    "LANG",
    "LANGUAGE",
    "TZ",
    "LD_LIBRARY_PATH",
    "ASAN_OPTIONS",
    "LSAN_OPTIONS",
    "UBSAN_OPTIONS",
    "RUST_BACKTRACE",
    "RUST_LOG",
    "RUST_MIN_STACK",
    "RUST_TEST_THREADS",
    "OMP_NUM_THREADS",
    "GODEBUG",
    "GOGC",
    "GOMAXPROCS",
    "GOTRACEBACK",
    "VIRTUAL_ENV",
    "CONDA_PREFIX",
    "PYENV_VERSION",
    "PYTHONHOME",
    "PYTHONPATH",
    "JAVA_HOME",
    "CLASSPATH",
    "NODE_PATH",
    "NODE_ENV",
    "DOTNET_ROOT",
    "GEM_HOME",
    "GEM_PATH",
    "RUBYLIB",
    "PERL5LIB",
};

bool hs_adhoc_is_standard_variable(const char *name) {
    for (size_t i = 0; i < HS_COUNT(standard_variables); i++)
        if (hs_text_is(name, standard_variables[i]))
            return true;
    return hs_text_after(name, "LC_");
}

bool hs_adhoc_is_model(const char *path) {
    return hs_text_ends_with(path, ".c") || hs_text_ends_with(path, ".so");
}

bool hs_adhoc_is_module(const char *path) {
    return hs_text_ends_with(path, ".wasm") || hs_text_ends_with(path, ".wat");
}

/* The target is named after the first length bytes of a file's name, less its accents. */
static json_object *new_definition(hs_target_kind kind, const char *file, size_t length) {
    HS_AUTO_FREE char *text = hs_text_clean(file, length, HS_TEXT_LINE);
    HS_AUTO_FREE utf8proc_uint8_t *plain = NULL;
    (void)utf8proc_map((const utf8proc_uint8_t *)text, 0, &plain,
                       UTF8PROC_NULLTERM | UTF8PROC_DECOMPOSE | UTF8PROC_STRIPMARK);
    HS_AUTO_FREE char *name = hs_strndup(hs_allocated(plain), HS_TARGET_NAME_BYTES_MAX);
    for (char *at = name; *at; at++)
        if (!strchr(HS_TARGET_NAME_CHARACTERS, *at))
            *at = '_';
    json_object *definition = hs_new_object();
    hs_set_text(definition, "name", *name ? name : hs_target_kind_name(kind));
    hs_set_text(definition, "kind", hs_target_kind_name(kind));
    hs_set_bool(definition, "ad_hoc", true);
    return definition;
}

static json_object *new_file_definition(hs_target_kind kind, const char *key, const char *path) {
    const char *file = basename(path);
    const char *suffix = strrchr(file, '.') ?: file + strlen(file);
    json_object *definition = new_definition(kind, file, (size_t)(suffix - file));
    hs_set_text(definition, key, path);
    return definition;
}

json_object *hs_adhoc_module(const char *path) {
    return new_file_definition(HS_TARGET_WASM, "module", path);
}

json_object *hs_adhoc_command(char *const *command) {
    if (hs_adhoc_is_module(command[0])) {
        json_object *definition = hs_adhoc_module(command[0]);
        (void)json_object_array_del_idx(hs_set(definition, "args", hs_new_texts(command)), 0, 1);
        return definition;
    }
    const char *file = basename(command[0]);
    json_object *definition = new_definition(HS_TARGET_PROCESS, file, strlen(file));
    hs_set(definition, "command", hs_new_texts(command));
    json_object *env = hs_set(definition, "env", hs_new_object());
    for (char **entry = environ; *entry; entry++) {
        HS_AUTO_FREE char *name = hs_strndup(*entry, strcspn(*entry, "="));
        if (hs_adhoc_is_standard_variable(name))
            hs_set_text(env, name, getenv(name) ?: "");
    }
    return definition;
}

json_object *hs_adhoc_model(const char *path) {
    return new_file_definition(HS_TARGET_SIM, "sim", path);
}
