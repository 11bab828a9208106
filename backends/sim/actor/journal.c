/* SPDX-License-Identifier: Apache-2.0 */
/* Orders events, and has each distinct history checked once. */
#include "backends/sim/actor/journal.h"

#include <string.h>

#include "backends/sim/actor/turn.h"
#include "protocol/base/containers.h"
#include "protocol/base/rng.h"
#include "protocol/base/text.h"

enum {
    UNJUDGED,
    CONSISTENT,
    INCONSISTENT
};

static hs_ref seal(const hs_ref *events, size_t count) {
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++)
        hash = hs_fold(hash, hs_ref_hash(events[i]));
    return hs_intern(hash, events, count * sizeof *events);
}

hs_ref hs_journal_empty(void) {
    return seal(&(hs_ref){0}, 0);
}

/* Linearizability asks only which operations ended before which began, so neighbours that both begin or
 * both end may swap. Sequential consistency lets any events of different actors swap. */
static bool goes_before(const hs_client_event *event, const hs_client_event *earlier) {
    return event->actor < earlier->actor &&
           (hs_system.declared.consistency == HS_CONSISTENCY_SEQUENTIAL ||
            (event->type == HS_HISTORY_INVOKE) == (earlier->type == HS_HISTORY_INVOKE));
}

static hs_ref add(hs_ref journal, hs_ref event) {
    HS_AUTO_ARRAY hs_ref *events = NULL;
    HS_APPEND(events, hs_journal_events(journal), hs_journal_count(journal));
    size_t at = arrlenu(events);
    while (at > 0 && goes_before(hs_ref_bytes(event), hs_ref_bytes(events[at - 1])))
        at--;
    arrins(events, at, event);
    return seal(events, arrlenu(events));
}

hs_ref hs_journal_with(hs_ref journal, hs_ref event) {
    static hs_memo memo;
    return hs_memo_call(&memo, add, journal, event);
}

static hs_datum datum_of(hs_history *history, int64_t number) {
    return number == HS_ACTOR_NIL ? HS_NIL : hs_datum_integer(history, number);
}

static hs_datum value_of(hs_history *history, const hs_client_event *event) {
    hs_datum first = datum_of(history, event->values[0]);
    if (!event->is_pair)
        return first;
    return hs_datum_vector(history, (hs_datum[]){first, datum_of(history, event->values[1])}, 2);
}

/* After an info, whose operation stays open for good, an actor goes on as a new process. */
static void fill(hs_history *history, hs_ref journal) {
    int64_t infos[HS_ACTORS_MAX] = {0};
    for (size_t i = 0; i < hs_journal_count(journal); i++) {
        const hs_client_event *event = hs_ref_bytes(hs_journal_events(journal)[i]);
        hs_history_event added = {
            .version = HS_HISTORY_VERSION,
            .type = event->type,
            .process = event->actor + infos[event->actor] * HS_ACTORS_MAX,
            .key = datum_of(history, event->key),
            .value = value_of(history, event),
        };
        if (event->type == HS_HISTORY_INVOKE)
            added.function = hs_datum_keyword(history, event->function, strlen(event->function));
        (void)hs_history_add(history, &added);
        infos[event->actor] += event->type == HS_HISTORY_INFO;
    }
}

static unsigned judge(hs_ref journal) {
    const hs_actors *actors = &hs_system.declared;
    if (!actors->history_model && !actors->own_history_model)
        hs_system_abort("hs_actors_consistent needs hs_actors.history_model");
    hs_history *history = hs_history_new();
    fill(history, journal);
    hs_history_options options = {HS_HISTORY_VERSION, actors->history_model, actors->own_history_model,
                                  actors->consistency, .threads = 1};
    const hs_history_result *result = hs_history_check(history, &options);
    if (result->verdict > HS_HISTORY_INVALID && !hs_text_is(result->reason, "nothing-to-judge"))
        hs_system_abort("the history cannot be checked: %s", result->message);
    unsigned verdict = result->verdict == HS_HISTORY_INVALID ? INCONSISTENT : CONSISTENT;
    hs_history_free(history);
    return verdict;
}

bool hs_journal_is_consistent(hs_ref journal) {
    atomic_uint *verdict = &hs_ref_header(journal)->note;
    if (*verdict == UNJUDGED)
        *verdict = judge(journal);
    return *verdict == CONSISTENT;
}
