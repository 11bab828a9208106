/* SPDX-License-Identifier: Apache-2.0 */
/* Consent to what a bundle records is one of: this store wrote it, --trust-command, or a yes on the
 * terminal. A command after -- needs none, because then nothing that widens a trial's view is applied. */
#include "ctl/target/trust.h"

#include <fcntl.h>
#include <strings.h>
#include <termios.h>
#include <unistd.h>

#include "ctl/report/words.h"
#include "ctl/target/adhoc.h"
#include "ctl/target/request.h"
#include "protocol/base/containers.h"
#include "protocol/base/fd.h"
#include "protocol/base/text.h"

/* These decide whether a failure recurs, and give a trial no more reach. */
static const char *const harmless_keys[] = {"hang_is_violation", "trial_timeout_secs"};

static bool is_harmless(const char *key) {
    for (size_t i = 0; i < HS_COUNT(harmless_keys); i++)
        if (hs_text_is(key, harmless_keys[i]))
            return true;
    return false;
}

/* The key that says what runs. */
static const char *program_key(json_object *definition) {
    if (hs_get(definition, "command"))
        return "command";
    return hs_get(definition, "sim") ? "sim" : "module";
}

static void show_setting(hs_printer *log, const char *key, json_object *value) {
    HS_AUTO_FREE char *text = json_object_is_type(value, json_type_array)
                                  ? hs_shell_words(value)
                                  : hs_shell_word(json_object_get_string(value));
    hs_print(log, HS_PLAIN, "  %s: ", key);
    hs_print_line(log, HS_BOLD, "%s", text);
}

/* The keys of a definition that its program alone would not give it. Starting from all of them means that a
 * key added one day cannot slip by unseen. */
static json_object *settings_of(json_object *definition) {
    static const char *const essential[] = {"name", "kind", "ad_hoc", "command", "sim", "module"};
    HS_AUTO_VALUE json_object *bare = hs_new_object();
    for (size_t i = 0; i < HS_COUNT(essential); i++)
        hs_set(bare, essential[i], json_object_get(hs_get(definition, essential[i])));
    HS_CLEANUP(hs_target_freep) hs_target *target = NULL;
    hs_error ignored;
    HS_AUTO_VALUE json_object *defaults =
        hs_target_from_value(bare, &target, &ignored) < 0 ? NULL : hs_target_to_value(target, true);

    json_object *settings = hs_new_object();
    json_object_object_foreach(definition, key, value)
        if (!json_object_equal(value, hs_get(defaults, key)))
            hs_set(settings, key, json_object_get(value));
    return settings;
}

/* Shows the program and whatever else the bundle asks for. */
static void show_recording(hs_printer *log, json_object *definition, char **variables) {
    show_setting(log, program_key(definition), hs_get(definition, program_key(definition)));
    HS_AUTO_VALUE json_object *settings = settings_of(definition);
    json_object_object_foreach(settings, key, value)
        show_setting(log, key, value);
    HS_AUTO_VALUE json_object *names = hs_new_texts(variables);
    if (variables)
        show_setting(log, "variables", names);
}

static bool is_yes(const char *answer) {
    return strcasecmp(answer, "y\n") == 0 || strcasecmp(answer, "yes\n") == 0;
}

static int ask(hs_session *session, hs_error *err) {
    HS_AUTO_CLOSE int terminal = -1;
    if (isatty(STDERR_FILENO))
        terminal = isatty(STDIN_FILENO) ? dup(STDIN_FILENO) : open("/dev/tty", O_RDONLY | O_CLOEXEC);
    if (terminal < 0)
        return hs_error_say(err, -EPERM,
                            "this store did not write the bundle, so nothing was run. If you trust what it "
                            "names, add --trust-command; or give the command yourself after --");

    /* A bundle pasted on the terminal must not be able to answer for itself. */
    if (hs_text_is(session->args.operands[0], "-"))
        (void)tcflush(terminal, TCIFLUSH);
    hs_print(&session->log, HS_PLAIN, "This store did not write the bundle. Run that in the sandbox? [y/N] ");
    (void)hs_print_flush(&session->log);
    char answer[64] = "";
    if (read(terminal, answer, sizeof answer - 1) < 0 || !is_yes(answer))
        return hs_error_say(err, -EPERM, "the answer was not yes, so nothing was run");
    return 0;
}

/* Returns 1 or 0. */
static int is_trusted(hs_session *session, const hs_bundle *bundle, hs_error *err) {
    if (hs_args_has(&session->args, HS_OPTION_TRUST_COMMAND))
        return 1;
    HS_AUTO_VALUE json_object *stored = NULL;
    int r =
        hs_session_fetch(session, HS_METHOD_BUNDLES_GET, "hash", hs_bundle_hash(bundle).hex, &stored, err);
    if (r < 0)
        return r == -ENOENT ? 0 : r;
    return 1;
}

/* The bundle has the names of the variables; their values are the caller's. */
static void pass_variables(json_object *definition, char **names, bool trusted) {
    json_object *env = hs_set(definition, "env", hs_new_object());
    HS_FOREACH(name, names)
        if (getenv(*name) && (trusted || hs_adhoc_is_standard_variable(*name)))
            hs_set_text(env, *name, getenv(*name));
}

static void warn_of_missing_variables(hs_printer *log, json_object *definition, char **names) {
    HS_FOREACH(name, names)
        if (!hs_adhoc_is_standard_variable(*name) && !hs_get(hs_get(definition, "env"), *name))
            hs_print_warning(
                log, "the recorded run had the variable %s and this one does not; --env passes it", *name);
}

/* Keeps of the recorded definition what is harmless, or all of it if trusted, and warns of the rest. */
static void adopt_settings(hs_session *session, json_object *definition, json_object *recorded,
                           bool trusted) {
    hs_set_text(definition, "name", hs_get_text(recorded, "name", NULL));
    HS_AUTO_VALUE json_object *settings = settings_of(recorded);
    json_object_object_foreach(settings, key, value) {
        if (trusted || is_harmless(key)) {
            hs_set(definition, key, json_object_get(value));
            continue;
        }
        hs_print_warning(&session->log, "not applied without --trust-command:");
        show_setting(&session->log, key, value);
    }
}

static int for_given_program(hs_session *session, const hs_bundle *bundle, json_object **ret, hs_error *err) {
    char **guest = session->args.guest;
    bool is_model = hs_text_is(bundle->backend, "sim");
    if (is_model && (arrlenu(guest) > 1 || !hs_adhoc_is_model(guest[0])))
        return hs_error_say(err, -EINVAL,
                            "this bundle is of a model, so only a .c or .so file can follow --");
    *ret = is_model ? hs_adhoc_model(guest[0]) : hs_adhoc_command(guest);
    return 0;
}

/* Sets *ret to the definition to run, for a bundle that records one. */
static int settle_recording(hs_session *session, const hs_bundle *bundle, const hs_target *target,
                            char **variables, json_object **ret, hs_error *err) {
    HS_AUTO_VALUE json_object *recorded = hs_target_to_value(target, true);
    int trusted = is_trusted(session, bundle, err);
    if (trusted < 0)
        return trusted;
    if (session->args.guest) {
        if (for_given_program(session, bundle, ret, err) < 0)
            return err->code;
        adopt_settings(session, *ret, recorded, trusted);
    } else {
        hs_print_line(&session->log, HS_PLAIN, "the bundle runs:");
        show_recording(&session->log, recorded, variables);
        if (!trusted && ask(session, err) < 0)
            return err->code;
        trusted = true;
        *ret = HS_TAKE(recorded);
    }
    pass_variables(*ret, variables, trusted);
    return 0;
}

int hs_trust_request(hs_session *session, const hs_bundle *bundle, json_object **ret, hs_error *err) {
    HS_CLEANUP(hs_target_freep) hs_target *target = NULL;
    HS_AUTO_TEXTS char **variables = NULL;
    if (hs_bundle_recorded_target(bundle, session->project, &target, &variables, err) < 0)
        return err->code;
    if (!target && !session->args.guest)
        return hs_request_for_name(session, bundle->target, ret, err);

    HS_AUTO_VALUE json_object *definition = NULL;
    int r = target ? settle_recording(session, bundle, target, variables, &definition, err)
                   : for_given_program(session, bundle, &definition, err);
    if (r < 0 || hs_request_for_definition(session, definition, ret, err) < 0)
        return err->code;
    warn_of_missing_variables(&session->log, definition, variables);
    return 0;
}
