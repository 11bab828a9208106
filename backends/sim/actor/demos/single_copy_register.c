/* SPDX-License-Identifier: Apache-2.0 */
/* A register with no replication. One server is linearizable. Two are not: a put at one is lost on the other.
 */
#include "register.h"

static int64_t servers = 1;

static const form forms[KINDS_MAX] = {CLIENT_FORMS};

static void receive(hs_actor *self, hs_actor_id from, const void *received) {
    int64_t *value = self->state;
    const message *m = received;
    if (m->kind == PUT) {
        *value = m->request.value;
        tell(self, from, (message){PUT_OK, {.id = m->request.id}});
    } else if (m->kind == GET) {
        tell(self, from, (message){GET_OK, {.id = m->request.id, .value = *value}});
    }
}

static void state_label(const void *state, char *text, size_t size) {
    snprintf(text, size, "value %" PRId64, *(const int64_t *)state);
}

static const char *configure(hs_model *model) {
    return configure_register(
        model,
        (hs_actor_role){.state_size = sizeof(int64_t), .receive = receive, .state_label = state_label});
}

const hs_model hairspring_model = REGISTER_MODEL(configure);
