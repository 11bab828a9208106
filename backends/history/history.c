/* SPDX-License-Identifier: Apache-2.0 */
/* Pairs events into operations. */
#include "backends/history/contents.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    EVENTS_MAX = 1 << 30
};

hs_history *hs_history_new(void) {
    hs_heap heap = {0};
    hs_history *history = HS_HEAP_NEW(&heap, hs_history, 1);
    history->data.heap = heap;
    hs_history_clear(history);
    return history;
}

void hs_history_clear(hs_history *history) {
    history->operations.count = history->open.count = history->event_count = 0;
    history->has_times = false;
    history->error[0] = '\0';
    hs_heap_clear(&history->process_heap);
    history->processes = (hs_index){&history->process_heap};
}

void hs_history_free(hs_history *history) {
    if (!history)
        return;
    free(history->operations.items);
    free(history->open.items);
    hs_heap_done(&history->process_heap);
    hs_heap_done(&history->check_heap);
    hs_heap_done(&history->search_heap);
    /* The history lies in its data's heap. */
    hs_data data = history->data;
    hs_data_done(&data);
}

const char *hs_history_place(const hs_history_mark *mark, char text[static 24]) {
    snprintf(text, 24, "%s %" PRIu32, mark->line ? "line" : "event", mark->line ?: mark->position);
    return text;
}

static hs_history_mark mark_of(const hs_history *history, const hs_history_event *event) {
    return (hs_history_mark){history->event_count, event->line, event->time_ns};
}

HS_PRINTF(3, 4)
static bool refuse(hs_history *history, const hs_history_event *event, const char *format, ...) {
    if (history->error[0])
        return false;
    hs_history_mark mark = mark_of(history, event);
    int length = snprintf(history->error, sizeof history->error, "%s: ", HS_PLACE(&mark));
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(history->error + length, sizeof history->error - length, format, arguments);
    va_end(arguments);
    return false;
}

/* JSON has strings where EDN has keywords. Anything else gives HS_NIL. */
static hs_datum as_keyword(hs_history *history, hs_datum function) {
    hs_datum_kind kind = hs_datum_kind_of(history, function);
    if (kind != HS_DATUM_STRING)
        return kind == HS_DATUM_KEYWORD ? function : HS_NIL;
    size_t length;
    const char *text = hs_datum_text(history, function, &length);
    return hs_datum_keyword(history, text, length);
}

static bool invoke(hs_history *history, const hs_history_event *event, uint32_t *open) {
    if (*open != HS_NONE)
        return refuse(history, event, "process %" PRId64 " invokes an operation while the one of %s is open",
                      event->process, HS_PLACE(&history->operations.items[*open].invoked));
    hs_datum function = as_keyword(history, event->function);
    if (!function)
        return refuse(history, event, "the operation's function is %s; it must be a keyword or a string",
                      HS_BRIEF(history, event->function));
    *open = (uint32_t)history->operations.count;
    HS_LIST_ADD(history->operations, {event->process,
                                      HS_HISTORY_INVOKE,
                                      function,
                                      event->key,
                                      event->value,
                                      HS_NIL,
                                      mark_of(history, event),
                                      {HS_NONE}});
    return true;
}

static bool complete(hs_history *history, const hs_history_event *event, uint32_t *open) {
    if (*open == HS_NONE)
        return refuse(history, event, "process %" PRId64 " completes an operation that it did not invoke",
                      event->process);
    hs_history_op *operation = &history->operations.items[*open];
    if (event->function && as_keyword(history, event->function) != operation->function)
        return refuse(history, event, "process %" PRId64 " completes %s, but at %s it invoked %s",
                      event->process, HS_BRIEF(history, event->function), HS_PLACE(&operation->invoked),
                      HS_BRIEF(history, operation->function));
    if (event->key && event->key != operation->key)
        return refuse(history, event, "process %" PRId64 " completes with key %s, but at %s the key was %s",
                      event->process, HS_BRIEF(history, event->key), HS_PLACE(&operation->invoked),
                      HS_BRIEF(history, operation->key));
    operation->outcome = event->type;
    operation->result = event->value;
    operation->completed = mark_of(history, event);
    *open = HS_NONE;
    return true;
}

bool hs_history_add(hs_history *history, const hs_history_event *event) {
    if (event->version != HS_HISTORY_VERSION)
        return refuse(history, &(hs_history_event){0},
                      "the event's version is %" PRIu32 ", and this library reads version %d", event->version,
                      HS_HISTORY_VERSION);
    if ((unsigned)event->type > HS_HISTORY_INFO)
        return refuse(history, event, "the event's type is not invoke, ok, fail or info");
    if (!hs_datum_exists(history, event->key) || !hs_datum_exists(history, event->value))
        return refuse(history, event, "the event's key or value is not a datum of this history");
    if (history->event_count == EVENTS_MAX)
        return refuse(history, event, "a history holds at most %d events", EVENTS_MAX);

    uint32_t process = hs_index_add(&history->processes, (uint64_t)event->process);
    if (process == history->open.count)
        HS_LIST_ADD(history->open, HS_NONE);
    if (!(event->type == HS_HISTORY_INVOKE ? invoke : complete)(history, event,
                                                                &history->open.items[process]))
        return false;
    history->event_count++;
    history->has_times |= event->time_ns != 0;
    return true;
}

bool hs_history_invoke(hs_history *history, int64_t process, const char *function, hs_datum key,
                       hs_datum argument) {
    hs_datum name = function ? hs_datum_keyword(history, function, strlen(function)) : HS_NIL;
    hs_history_event event = {HS_HISTORY_VERSION, HS_HISTORY_INVOKE, process, name, key, argument};
    return hs_history_add(history, &event);
}

bool hs_history_ok(hs_history *history, int64_t process, hs_datum result) {
    return hs_history_add(history,
                          &(hs_history_event){HS_HISTORY_VERSION, HS_HISTORY_OK, process, .value = result});
}

bool hs_history_fail(hs_history *history, int64_t process) {
    return hs_history_add(history, &(hs_history_event){HS_HISTORY_VERSION, HS_HISTORY_FAIL, process});
}

bool hs_history_info(hs_history *history, int64_t process) {
    return hs_history_add(history, &(hs_history_event){HS_HISTORY_VERSION, HS_HISTORY_INFO, process});
}

const char *hs_history_error(const hs_history *history) {
    return history->error[0] ? history->error : NULL;
}

size_t hs_history_count(const hs_history *history) {
    return history->operations.count;
}

const hs_history_op *hs_history_operation(const hs_history *history, size_t index) {
    return index < history->operations.count ? &history->operations.items[index] : NULL;
}
