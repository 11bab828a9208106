/* SPDX-License-Identifier: Apache-2.0 */
/* Works out which targets the command line means. All are checked before the first one runs. */
#include "ctl/target/request.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ctl/report/words.h"
#include "ctl/target/adhoc.h"
#include "ctl/target/options.h"
#include "protocol/base/containers.h"
#include "protocol/base/path.h"
#include "protocol/base/text.h"
#include "protocol/config/config.h"

static bool uses_service(const hs_session *session) {
    return hs_session_service(session) && !hs_args_has(&session->args, HS_OPTION_CONFIG);
}

/* Under the service it holds the demos alone. */
static int load_config(const hs_session *session, hs_config **ret, hs_error *err) {
    const char *path = uses_service(session) ? NULL : hs_args_text(&session->args, HS_OPTION_CONFIG);
    return hs_config_load(path, hs_args_has(&session->args, HS_OPTION_CONFIG), ret, err);
}

static int list_targets(hs_session *session, const hs_config *config, json_object **ret, hs_error *err) {
    if (uses_service(session))
        return hs_session_call(session, HS_METHOD_TARGETS_LIST, NULL, ret, err);
    *ret = hs_new_object();
    json_object *rows = hs_set(*ret, "targets", hs_new_array());
    HS_FOREACH(entry, config->entries)
        hs_push(rows, hs_target_to_row(entry->target, entry->is_demo));
    return 0;
}

int hs_request_list_targets(hs_session *session, json_object **ret, hs_error *err) {
    HS_CLEANUP(hs_config_freep) hs_config *config = NULL;
    int r = load_config(session, &config, err);
    return r < 0 ? r : list_targets(session, config, ret, err);
}

const char *hs_request_name(json_object *request) {
    return hs_get_text(request, "target", hs_get_text(hs_get(request, "definition"), "name", "?"));
}

/* The `test` command for the same target, with options before it. */
static char *test_hint(const hs_session *session, json_object *request, const char *options) {
    json_object *definition = hs_get(request, "definition");
    HS_AUTO_VALUE json_object *words = hs_new_array();
    hs_options_repeat(&session->args, words);
    if (!hs_get_bool(definition, "ad_hoc"))
        hs_push(words, hs_new_text(hs_request_name(request)));
    else
        hs_push(words, hs_new_text(hs_get_text(definition, "sim", "--")));
    if (hs_get_bool(definition, "ad_hoc") && hs_get(definition, "module"))
        hs_push(words, json_object_get(hs_get(definition, "module")));
    if (hs_get_bool(definition, "ad_hoc"))
        HS_VALUE_FOREACH(word, hs_get(definition, "command") ?: hs_get(definition, "args"))
            hs_push(words, json_object_get(word));
    HS_AUTO_FREE char *start = hs_session_hint(session, "test", NULL), *rest = hs_shell_words(words);
    return hs_format("%s %s %s", start, options, rest);
}

char *hs_request_native_hint(const hs_session *session, json_object *request, json_object *outcome) {
    if (!hs_text_is(hs_get_text(hs_get(outcome, "failure"), "backend", NULL), "hermit"))
        return NULL;
    return test_hint(session, request, "--backend native");
}

char *hs_request_seed_hint(const hs_session *session, json_object *request, json_object *outcome) {
    json_object *sweep = hs_get(outcome, "sweep"), *failure = hs_get(outcome, "failure");
    if (!sweep || !failure)
        return NULL;
    const char *engine = hs_get_text(request, "backend", NULL);
    HS_AUTO_FREE char *same_trial =
        hs_get(sweep, "trial_steps")
            ? hs_format(" --trial-steps %" PRIu64, hs_get_u64(sweep, "trial_steps", 0))
            : hs_format("%s%s", engine ? " --backend " : "", engine ?: "");
    HS_AUTO_FREE char *options =
        hs_format("--sweep --trials 1 --seed %" PRIu64 "%s", hs_get_u64(failure, "seed", 0), same_trial);
    return test_hint(session, request, options);
}

int hs_request_for_definition(const hs_session *session, json_object *definition, json_object **ret,
                              hs_error *err) {
    HS_CLEANUP(hs_target_freep) hs_target *checked = NULL;
    if (hs_options_apply_to_definition(&session->args, definition, err) < 0 ||
        hs_target_from_value(definition, &checked, err) < 0)
        return err->code;
    *ret = hs_options_new_request(&session->args);
    hs_set(*ret, "definition", json_object_get(definition));
    hs_set_text(*ret, "project", session->project);
    return 0;
}

static int for_service(const hs_session *session, const char *name, json_object **ret, hs_error *err) {
    const char *option = hs_options_first_for_definition(&session->args);
    if (option)
        return hs_error_say(err, -EINVAL, "--%s cannot change '%s', which %s defines", option, name,
                            hs_session_service(session));
    *ret = hs_options_new_request(&session->args);
    hs_set_text(*ret, "target", name);
    return 0;
}

static int for_configured(const hs_session *session, const hs_target *target, json_object **ret,
                          hs_error *err) {
    HS_AUTO_VALUE json_object *definition = hs_target_to_value(target, true);
    return hs_request_for_definition(session, definition, ret, err);
}

int hs_request_for_name(const hs_session *session, const char *name, json_object **ret, hs_error *err) {
    HS_CLEANUP(hs_config_freep) hs_config *config = NULL;
    int r = load_config(session, &config, err);
    if (r < 0)
        return r;
    if (uses_service(session))
        return for_service(session, name, ret, err);
    const hs_target *target = hs_config_find(config, name, NULL, err);
    if (!target)
        return hs_error_prefix(
            err, "the bundle needs the hairspring.toml of its project, in this folder or as --config");
    return for_configured(session, target, ret, err);
}

static bool is_local_program(const char *name) {
    struct stat status;
    return stat(name, &status) == 0 && S_ISREG(status.st_mode) && access(name, X_OK) == 0;
}

static int refuse_program(const hs_session *session, const char *operand, hs_error *err) {
    HS_AUTO_FREE char *path = hs_format("%s%s", strchr(operand, '/') ? "" : "./", operand);
    HS_AUTO_FREE char *word = hs_shell_word(path);
    return hs_error_say(
        err, -ENOENT,
        "'%s' is not a target's name or a .c, .so, .wasm or .wat file; a program goes after --, as in "
        "`hairspringctl %s -- %s`",
        operand, session->args.command->name, word);
}

static int for_operand(const hs_session *session, const hs_config *config, const char *operand,
                       json_object **ret, hs_error *err) {
    bool has_suggestion = false;
    const hs_target *target = hs_config_find(config, operand, &has_suggestion, err);
    bool is_module = hs_adhoc_is_module(operand);
    if (!target && (is_module || hs_adhoc_is_model(operand))) {
        if (access(operand, R_OK) < 0)
            return hs_error_set(err, -errno, "read the %s %s", is_module ? "module" : "model", operand);
        HS_AUTO_VALUE json_object *definition =
            is_module ? hs_adhoc_module(operand) : hs_adhoc_model(operand);
        return hs_request_for_definition(session, definition, ret, err);
    }
    if (!target && (strchr(operand, '/') || (!uses_service(session) && is_local_program(operand))))
        return refuse_program(session, operand, err);
    if (uses_service(session))
        return for_service(session, operand, ret, err);
    if (target)
        return for_configured(session, target, ret, err);
    if (has_suggestion)
        return hs_error_code(err->code);
    return hs_error_say(err, -ENOENT, "%s; `hairspringctl targets` lists them, and a program goes after --",
                        err->message);
}

int hs_request_for_control(const hs_session *session, const char *operand, json_object *failing,
                           json_object **ret, hs_error *err) {
    HS_CLEANUP(hs_config_freep) hs_config *config = NULL;
    if (load_config(session, &config, err) < 0)
        return err->code;
    if (hs_adhoc_is_module(operand) && hs_get(hs_get(failing, "definition"), "module")) {
        *ret = NULL;
        HS_ASSERT(json_object_deep_copy(failing, ret, NULL) == 0);
        hs_set_text(hs_get(*ret, "definition"), "module", operand);
        return 0;
    }
    if (!strchr(operand, '/') || !hs_get(hs_get(failing, "definition"), "command"))
        return for_operand(session, config, operand, ret, err);
    if (!is_local_program(operand))
        return hs_error_say(err, -ENOENT, "%s is not a program", operand);

    /* The target may start in another folder. */
    HS_AUTO_FREE char *path = hs_path_resolve(session->project, operand);
    *ret = NULL;
    HS_ASSERT(json_object_deep_copy(failing, ret, NULL) == 0);
    json_object *definition = hs_get(*ret, "definition");
    (void)json_object_array_put_idx(hs_get(definition, "command"), 0,
                                    hs_new_text(hs_get(definition, "cwd") ? path : operand));
    return 0;
}

static int list_configured(hs_session *session, const hs_config *config, char ***names, hs_error *err) {
    HS_AUTO_VALUE json_object *list = NULL;
    int r = list_targets(session, config, &list, err);
    HS_VALUE_FOREACH(target, hs_get(list, "targets"))
        if (!hs_get_bool(target, "demo"))
            arrput(*names, hs_strdup(hs_get_text(target, "name", "")));
    return r;
}

static int refuse_no_target(const hs_session *session, const hs_config *config, hs_error *err) {
    bool is_service = uses_service(session);
    return hs_error_say(err, -ENOENT,
                        "no target to test: %s %s. Try `hairspringctl test pubsub-buggy` for a demo, "
                        "`hairspringctl test -- COMMAND` for your program, or `hairspringctl init`",
                        is_service ? hs_session_service(session)
                                   : hs_args_text(&session->args, HS_OPTION_CONFIG),
                        is_service || config->has_file ? "defines none" : "does not exist");
}

static int add_named(hs_session *session, json_object *requests, hs_error *err) {
    HS_CLEANUP(hs_config_freep) hs_config *config = NULL;
    HS_AUTO_TEXTS char **configured = NULL;
    if (load_config(session, &config, err) < 0 ||
        (!session->args.operands && list_configured(session, config, &configured, err) < 0))
        return err->code;
    char **names = session->args.operands ?: configured;
    if (!names)
        return refuse_no_target(session, config, err);
    HS_FOREACH(name, names) {
        json_object *request = NULL;
        if (for_operand(session, config, *name, &request, err) < 0)
            return err->code;
        hs_push(requests, request);
    }
    return 0;
}

static int add_command(const hs_session *session, json_object *requests, hs_error *err) {
    const hs_args *args = &session->args;
    if (args->operands)
        return hs_error_say(err, -EINVAL, "give targets or a command after --, not both ('%s' and '%s')",
                            args->operands[0], args->guest[0]);
    HS_AUTO_VALUE json_object *definition = hs_adhoc_command(args->guest);
    json_object *request = NULL;
    if (hs_request_for_definition(session, definition, &request, err) < 0)
        return err->code;
    hs_push(requests, request);
    return 0;
}

int hs_request_for_arguments(hs_session *session, json_object **ret, hs_error *err) {
    HS_AUTO_VALUE json_object *requests = hs_new_array();
    int r = session->args.guest ? add_command(session, requests, err) : add_named(session, requests, err);
    if (r == 0)
        *ret = HS_TAKE(requests);
    return r;
}

int hs_request_for_own_model(hs_session *session, json_object **ret, hs_error *err) {
    const char *operand = session->args.operands[0];
    if (hs_session_service(session))
        return hs_error_say(err, -EINVAL, "%s runs here, as you, so it takes neither --system nor --server",
                            session->args.command->name);
    HS_CLEANUP(hs_config_freep) hs_config *config = NULL;
    HS_AUTO_VALUE json_object *request = NULL;
    if (load_config(session, &config, err) < 0 || for_operand(session, config, operand, &request, err) < 0)
        return err->code;
    if (!hs_get(hs_get(request, "definition"), "sim"))
        return hs_error_say(err, -EINVAL, "'%s' is not a model", operand);
    *ret = HS_TAKE(request);
    return 0;
}
