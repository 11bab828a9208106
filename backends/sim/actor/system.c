/* SPDX-License-Identifier: Apache-2.0 */
/* Refuses a declaration that could not be run. */
#include "backends/sim/actor/system.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

hs_actor_system hs_system;

static int add_role(const hs_actor_role *role, hs_error *err) {
    if (role->state_size > HS_ACTOR_BYTES_MAX || role->saved_size > HS_ACTOR_BYTES_MAX)
        return hs_error_say(err, -EINVAL, "the state_size or saved_size of role %s is over %d", role->name,
                            HS_ACTOR_BYTES_MAX);
    if (role->count > HS_ACTORS_MAX - hs_system.count)
        return hs_error_say(err, -EINVAL, "with role %s there are over %d actors", role->name, HS_ACTORS_MAX);
    for (size_t i = 0; i < role->count; i++)
        hs_system.roles[hs_system.count++] = role;
    return 0;
}

static int check_fields(const hs_actors *actors, hs_error *err) {
    if (actors->version != HS_ACTORS_VERSION)
        return hs_error_say(err, -EINVAL,
                            "hs_actors.version is %" PRIu32
                            ", and this Hairspring reads version %d; set it to "
                            "HS_ACTORS_VERSION and rebuild",
                            actors->version, HS_ACTORS_VERSION);
    if (actors->message_size == 0 || actors->message_size > HS_ACTOR_BYTES_MAX)
        return hs_error_say(err, -EINVAL, "hs_actors.message_size is %zu; it must be from 1 to %d",
                            actors->message_size, HS_ACTOR_BYTES_MAX);
    if ((unsigned)actors->network > HS_NETWORK_ORDERED)
        return hs_error_say(err, -EINVAL, "hs_actors.network is not an hs_network");
    if (!actors->encode != !actors->decode)
        return hs_error_say(err, -EINVAL, "hs_actors must set both encode and decode, or neither");
    return 0;
}

/* Checking an empty history finds what is wrong with the options. */
static int check_history_model(const hs_actors *actors, hs_error *err) {
    if (!actors->history_model && !actors->own_history_model)
        return 0;
    hs_history *history = hs_history_new();
    hs_history_options options = {HS_HISTORY_VERSION, actors->history_model, actors->own_history_model,
                                  actors->consistency};
    const hs_history_result *result = hs_history_check(history, &options);
    int r = 0;
    if (result->verdict == HS_HISTORY_ERROR)
        r = hs_error_say(err, -EINVAL, "hs_actors.history_model: %s", result->message);
    hs_history_free(history);
    return r;
}

static int declare(const hs_actors *actors, hs_error *err) {
    if (check_fields(actors, err) < 0 || check_history_model(actors, err) < 0)
        return -EINVAL;
    hs_system.declared = *actors;
    hs_system.count = 0;
    for (size_t i = 0; i < HS_ACTOR_ROLES_MAX && actors->roles[i].name; i++)
        if (add_role(&hs_system.declared.roles[i], err) < 0)
            return -EINVAL;
    if (hs_system.count == 0)
        return hs_error_say(err, -EINVAL, "hs_actors.roles has no actor; a role needs a name and a count");
    return 0;
}

const char *hs_system_declare(const hs_actors *actors) {
    static hs_error err;
    return declare(actors, &err) < 0 ? err.message : NULL;
}

void hs_system_abort(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    abort();
}
