/* SPDX-License-Identifier: Apache-2.0 */
/* A server hands a number to each client that asks. No two clients may get the same one. */
#include <hairspring/actor.h>
#include <stdio.h>

/* Each state and each message is one int. A message of 0 asks for a ticket. */
static void serve(hs_actor *self, hs_actor_id from, const void *message) {
    int *last = self->state;
    ++*last;
    hs_actor_send(self, from, last);
}

static void ask(hs_actor *self) {
    hs_actor_send(self, 0, &(int){0});
}

static void keep(hs_actor *self, hs_actor_id from, const void *ticket) {
    *(int *)self->state = *(const int *)ticket;
}

static void label(const void *number, char *text, size_t size) {
    snprintf(text, size, "%d", *(const int *)number);
}

static bool tickets_differ(const void *state) {
    const int *one = hs_actors_state(state, 1), *other = hs_actors_state(state, 2);
    return *one == 0 || *one != *other;
}

static const hs_actors actors = {
    .version = HS_ACTORS_VERSION,
    .message_size = sizeof(int),
    .message_label = label,
    .roles = {{"server", 1, sizeof(int), .receive = serve, .state_label = label},
              {"client", 2, sizeof(int), .start = ask, .receive = keep, .state_label = label,
               .never_crashes = true}},
    .network = HS_NETWORK_UNORDERED,
    .crashes_max = 1,
};

static const char *configure(hs_model *model) {
    return hs_actors_configure(model, &actors);
}

const hs_model hairspring_model = {
    .version = HS_MODEL_VERSION,
    .configure = configure,
    .properties = {{.name = "no ticket is given twice", .holds = tickets_differ}},
};
