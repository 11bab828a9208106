/* SPDX-License-Identifier: Apache-2.0 */
/* Keeps every entry, and reports the notable ones with as many of their neighbours as fit. */
#include "backends/process/native/cluster/chronicle.h"

#include <arpa/inet.h>
#include <unistd.h>

#include "backends/process/native/kernel/clock.h"
#include "backends/process/native/schedule/queue.h"
#include "protocol/base/containers.h"
#include "protocol/base/fd.h"
#include "protocol/base/text.h"

enum {
    TEXT_BYTES_MAX = 500,
    REPORTED_ENTRIES_MAX = 4000,
    HIGHLIGHTS_MAX = 200,
};

typedef struct entry {
    uint64_t time_ns;
    const hs_machine *machine;
    const char *kind;
    char *text;
    bool is_notable;
} entry;

struct hs_band {
    hs_fault_kind kind;
    char *label;
    uint64_t start_ns;
    uint64_t end_ns;
    HS_VECTOR(const hs_machine *) machines;
};

typedef struct hs_chronicle {
    HS_VECTOR(entry) entries;
    HS_VECTOR(hs_band *) bands;
    size_t highlights;
} hs_chronicle;

static hs_chronicle *chronicle(void) {
    if (!hs_the_world->chronicle)
        hs_the_world->chronicle = HS_WORLD_NEW(hs_chronicle);
    return hs_the_world->chronicle;
}

static bool is_streamed(void) {
    return hs_the_options.cluster && (hs_the_options.flags & HS_TRIAL_STREAM);
}

bool hs_chronicle_is_kept(void) {
    return is_streamed() || ((hs_the_options.flags & HS_TRIAL_EXPLAIN) &&
                             (hs_the_options.cluster || hs_the_options.faults.kinds));
}

void hs_chronicle_add(const hs_machine *machine, const char *kind, bool is_notable, const char *text) {
    if (!hs_chronicle_is_kept())
        return;
    if (is_streamed()) {
        HS_AUTO_FREE char *shown = hs_text_line(text);
        HS_AUTO_FREE char *line = hs_format("%10.6f %s%s%s\n", (double)hs_elapsed_ns() / HS_NS_PER_SECOND,
                                            machine ? machine->name : "", machine ? ": " : "", shown);
        (void)hs_write_full(STDOUT_FILENO, line, strlen(line));
        return;
    }
    char fitted[TEXT_BYTES_MAX];
    hs_text_copy(fitted, sizeof fitted, text);
    *HS_VECTOR_PUSH(HS_WORLD, &chronicle()->entries) =
        (entry){hs_elapsed_ns(), machine, kind, hs_arena_strdup(HS_WORLD, fitted), is_notable};
}

void hs_chronicle_mark_operation(uint64_t n, const char *remark) {
    HS_VECTOR_FOREACH(each, &chronicle()->entries) {
        if (!hs_text_is(each->kind, HS_ENTRY_OPERATION) || --n != 0)
            continue;
        HS_AUTO_FREE char *text = hs_format("%s%s%s", each->text, remark ? "; " : "", remark ?: "");
        each->text = hs_arena_strdup(HS_WORLD, text);
        each->is_notable = true;
    }
}

static bool is_highlighted(const char *line) {
    HS_VALUE_FOREACH(sought, hs_get(hs_the_options.cluster, "highlight"))
        if (strstr(line, hs_value_text(sought)))
            return chronicle()->highlights++ < HIGHLIGHTS_MAX;
    return hs_text_after(line, "HAIRSPRING_VIOLATION") && chronicle()->highlights++ < HIGHLIGHTS_MAX;
}

void hs_chronicle_add_output(const char *lines, size_t size) {
    if (!hs_chronicle_is_kept())
        return;
    for (const char *at = lines, *end; at < lines + size; at = end + 1) {
        end = memchr(at, '\n', size - (size_t)(at - lines)) ?: lines + size;
        HS_AUTO_FREE char *line = hs_text_clean(at, (size_t)(end - at), HS_TEXT_LINE);
        hs_chronicle_add(hs_here(), "log", is_highlighted(line), line);
    }
}

hs_band *hs_chronicle_open(hs_fault_kind kind, const char *label) {
    if (!hs_chronicle_is_kept())
        return NULL;
    hs_band *band = *HS_VECTOR_PUSH(HS_WORLD, &chronicle()->bands) = HS_WORLD_NEW(hs_band);
    *band = (hs_band){kind, hs_arena_strdup(HS_WORLD, label), hs_elapsed_ns(), hs_elapsed_ns()};
    return band;
}

void hs_band_cover(hs_band *band, const hs_machine *machine) {
    if (band)
        *HS_VECTOR_PUSH(HS_WORLD, &band->machines) = machine;
}

void hs_band_extend(hs_band *band) {
    if (band)
        band->end_ns = HS_NEVER;
}

void hs_band_close(hs_band *band) {
    if (band)
        band->end_ns = hs_elapsed_ns();
}

static void report_machines(json_object *rows) {
    HS_EACH_MACHINE(machine) {
        char address[INET_ADDRSTRLEN];
        json_object *row = hs_push(rows, hs_new_object());
        hs_set_text(row, "name", machine->name);
        hs_set_text(row, "role", hs_machine_role_names[machine->role]);
        hs_set_text(row, "address",
                    machine->address ? inet_ntop(AF_INET, &machine->address, address, sizeof address)
                                     : "127.0.0.1");
    }
}

static void report_bands(json_object *rows) {
    HS_VECTOR_FOREACH(band, &chronicle()->bands) {
        json_object *row = hs_push(rows, hs_new_object());
        hs_set_text(row, "kind", hs_fault_names[(*band)->kind]);
        hs_set_text(row, "label", (*band)->label);
        json_object *names = hs_set(row, "nodes", hs_new_array());
        HS_VECTOR_FOREACH(machine, &(*band)->machines)
            hs_push(names, hs_new_text((*machine)->name));
        hs_set_u64(row, "start_ns", (*band)->start_ns);
        hs_set_u64(row, "end_ns", HS_MIN((*band)->end_ns, hs_elapsed_ns()));
    }
}

/* For each entry, how many lie between it and the nearest notable one, or the end. The caller frees it. */
static size_t *measure_distances(const entry *entries, size_t count) {
    size_t *distances = hs_alloc(count + 1, sizeof *distances);
    for (size_t i = count; i-- > 0;)
        distances[i] = entries[i].is_notable ? 0 : distances[i + 1] + 1;
    for (size_t i = 1; i < count; i++)
        distances[i] = HS_MIN(distances[i], distances[i - 1] + 1);
    return distances;
}

static size_t count_within(const size_t *distances, size_t count, size_t reach) {
    size_t within = 0;
    for (size_t i = 0; i < count; i++)
        within += distances[i] <= reach;
    return within;
}

static void report_entries(json_object *rows) {
    const entry *entries = chronicle()->entries.items;
    size_t count = chronicle()->entries.count;
    HS_AUTO_FREE size_t *distances = measure_distances(entries, count);
    size_t reach = HS_FIRST_INDEX(i, count, count_within(distances, count, i + 1) > REPORTED_ENTRIES_MAX);
    for (size_t i = 0; i < count && hs_value_length(rows) < REPORTED_ENTRIES_MAX; i++) {
        if (distances[i] > reach)
            continue;
        json_object *row = hs_push(rows, hs_new_object());
        hs_set_u64(row, "time_ns", entries[i].time_ns);
        hs_set_text(row, "node", entries[i].machine ? entries[i].machine->name : NULL);
        hs_set_text(row, "kind", entries[i].kind);
        hs_set_text(row, "text", entries[i].text);
        hs_set_bool(row, "notable", entries[i].is_notable);
    }
}

void hs_chronicle_report(json_object *detail) {
    if (!hs_chronicle_is_kept())
        return;
    json_object *story = hs_set(detail, "story", hs_new_object());
    hs_set_u64(story, "duration_ns", hs_elapsed_ns());
    hs_set_u64(story, "busy_ns", hs_schedule_busy_ns());
    report_machines(hs_set(story, "nodes", hs_new_array()));
    report_bands(hs_set(story, "faults", hs_new_array()));
    report_entries(hs_set(story, "entries", hs_new_array()));
    hs_set_u64(story, "omitted", chronicle()->entries.count - hs_value_length(hs_get(story, "entries")));
}
