/* SPDX-License-Identifier: Apache-2.0 */
/* The commands of GDB's remote protocol, in its all-stop mode. An empty reply means "not supported". */
#include <inttypes.h>

#include "backends/process/native/cpu/pauses.h"
#include "backends/process/native/debug/inspect.h"
#include "backends/process/native/debug/packet.h"
#include "backends/process/native/debug/session.h"
#include "backends/process/native/memory/guest.h"
#include "backends/process/native/story/names.h"
#include "protocol/base/containers.h"
#include "protocol/base/text.h"

#define FAILED "E01"
#define REFUSED "E.a replay cannot be changed, or it would no longer lead to the failure"

hs_thread *hs_gdb_thread(const hs_gdb *gdb, int tid) {
    hs_thread *thread = hs_thread_find(tid);
    return thread && thread->process->pid == gdb->pid ? thread : NULL;
}

/* Reads a number in hex, and passes the separator after it. */
static uint64_t take_number(const char **text) {
    char *end;
    uint64_t number = strtoull(*text, &end, 16);
    *text = end + (*end != '\0');
    return number;
}

static hs_thread *take_thread(const hs_gdb *gdb, const char **text) {
    return hs_gdb_thread(gdb, (int)take_number(text));
}

static void send_hex(const void *bytes, size_t size) {
    HS_AUTO_FREE char *hex = hs_packet_hex(bytes, size);
    hs_packet_send("%s", size > 0 ? hex : FAILED);
}

static void tell_features(hs_gdb *gdb, const char *text) {
    hs_packet_send("PacketSize=%x;QStartNoAckMode+;qXfer:features:read+;qXfer:auxv:read+;"
                   "qXfer:exec-file:read+;swbreak+;exec-events+;no-resumed+;vContSupported+",
                   HS_PACKET_BYTES_MAX - 1);
}

static void omit_acks(hs_gdb *gdb, const char *text) {
    gdb->omits_acks = true;
    hs_packet_send("OK");
}

static void tell_stop(hs_gdb *gdb, const char *text) {
    hs_packet_send("T%02xthread:%x;", gdb->signal, gdb->stopped_tid);
}

static void list_threads(hs_gdb *gdb, const char *text) {
    HS_AUTO_ARRAY char *list = NULL;
    hs_thread *thread;
    TAILQ_FOREACH(thread, &hs_the_world->threads, link) {
        HS_AUTO_FREE char *id = hs_format("%s%x", list ? "," : "", thread->tid);
        if (thread->process->pid == gdb->pid)
            HS_APPEND(list, id, strlen(id));
    }
    hs_packet_send_bytes('m', list, arrlenu(list));
}

/* By the name that it has in the report. */
static void describe_thread(hs_gdb *gdb, const char *text) {
    const hs_thread *thread = take_thread(gdb, &text);
    if (!thread) {
        hs_packet_send(FAILED);
        return;
    }
    HS_AUTO_FREE char *name = hs_story_name(thread);
    HS_AUTO_FREE char *words = thread->state == HS_THREAD_BLOCKED
                                   ? hs_format("%s, waits %s", name, thread->waits_for)
                                   : HS_TAKE(name);
    HS_AUTO_FREE char *clean = hs_text_line(words);
    send_hex(clean, strlen(clean));
}

static void check_thread(hs_gdb *gdb, const char *text) {
    hs_packet_send(take_thread(gdb, &text) ? "OK" : FAILED);
}

/* 0 and -1 stand for any thread. */
static void select_thread(hs_gdb *gdb, const char *text) {
    int tid = (int)take_number(&text);
    gdb->selected_tid = tid > 0 ? tid : gdb->stopped_tid;
    hs_packet_send("OK");
}

static void read_registers(hs_gdb *gdb, const char *text) {
    const hs_thread *thread = hs_gdb_thread(gdb, gdb->selected_tid);
    HS_AUTO_ARRAY uint8_t *bytes = thread ? hs_inspect_registers(&thread->registers) : NULL;
    send_hex(bytes, arrlenu(bytes));
}

static void read_memory(hs_gdb *gdb, const char *text) {
    uint64_t address = take_number(&text), size = take_number(&text);
    send_hex((const void *)address,
             hs_guest_reach(address, HS_MIN(size, HS_PACKET_BYTES_MAX / 2), PROT_READ));
}

static void find_thread_local(hs_gdb *gdb, const char *text) {
    const hs_thread *thread = take_thread(gdb, &text);
    uint64_t offset = take_number(&text), link_map = take_number(&text);
    uint64_t block = thread ? hs_inspect_thread_locals(&thread->registers, link_map) : 0;
    if (block)
        hs_packet_send("%016" PRIx64, block + offset);
    else
        hs_packet_send(FAILED);
}

/* text is "annex:offset,length". */
static void send_part(const void *object, size_t size, const char *text) {
    text += strcspn(text, ":");
    (void)take_number(&text);
    uint64_t offset = take_number(&text), length = take_number(&text);
    size_t left = size - HS_MIN(offset, size);
    hs_packet_send_bytes(length < left ? 'm' : 'l', left ? (const char *)object + offset : "",
                         HS_MIN(length, left));
}

static void read_features(hs_gdb *gdb, const char *text) {
    static const char features[] =
        "<target><architecture>i386:x86-64</architecture><osabi>GNU/Linux</osabi></target>";
    send_part(features, strlen(features), text);
}

static void read_auxiliary_vector(hs_gdb *gdb, const char *text) {
    HS_AUTO_ARRAY uint8_t *bytes = hs_inspect_auxiliary_vector();
    send_part(bytes, arrlenu(bytes), text);
}

static void read_program_name(hs_gdb *gdb, const char *text) {
    const char *program = hs_process_find(gdb->pid)->program;
    send_part(program, strlen(program), text);
}

static void add_breakpoint(hs_gdb *gdb, const char *text) {
    hs_pauses_add(take_number(&text));
    hs_packet_send("OK");
}

static void remove_breakpoint(hs_gdb *gdb, const char *text) {
    hs_pauses_remove(take_number(&text));
    hs_packet_send("OK");
}

static void add_watchpoint(hs_gdb *gdb, const char *text) {
    uint64_t address = take_number(&text), size = take_number(&text);
    *HS_VECTOR_PUSH(HS_LASTING, &gdb->watchpoints) =
        (hs_watchpoint){address, size, hs_inspect_digest(address, size)};
    hs_packet_send("OK");
}

static void remove_watchpoint(hs_gdb *gdb, const char *text) {
    uint64_t address = take_number(&text), size = take_number(&text);
    for (size_t i = 0; i < gdb->watchpoints.count; i++) {
        if (gdb->watchpoints.items[i].address == address && gdb->watchpoints.items[i].size == size) {
            HS_VECTOR_REMOVE(&gdb->watchpoints, i, 1);
            break;
        }
    }
    hs_packet_send("OK");
}

/* Actions are ";LETTER[signal][:thread]". The signals are dropped, since the trial has its own. */
static void note_actions(hs_gdb *gdb, const char *text) {
    bool resumes_all = false;
    gdb->stepping_tid = gdb->alone_tid = 0;
    while ((text = strchr(text, ';'))) {
        char letter = *++text;
        text += strcspn(text, ":;");
        int tid = *text == ':' ? (int)strtol(text + 1, NULL, 16) : -1;
        resumes_all |= tid <= 0;
        gdb->alone_tid = resumes_all ? 0 : gdb->alone_tid ?: tid;
        if (letter == 's' || letter == 'S')
            gdb->stepping_tid = tid > 0 ? tid : gdb->stopped_tid;
    }
}

/* The first whose prefix fits is taken. */
static const struct command {
    const char *prefix;
    void (*perform)(hs_gdb *gdb, const char *rest);
    const char *reply;
    hs_gdb_wish wish;
} commands[] = {
    {"qSupported", tell_features},
    {"QStartNoAckMode", omit_acks},
    {"qXfer:features:read:", read_features},
    {"qXfer:auxv:read:", read_auxiliary_vector},
    {"qXfer:exec-file:read:", read_program_name},
    {"qAttached", .reply = "0"},
    {"?", tell_stop},

    {"qfThreadInfo", list_threads},
    {"qsThreadInfo", .reply = "l"},
    {"qThreadExtraInfo,", describe_thread},
    {"T", check_thread},
    {"Hg", select_thread},
    {"Hc", .reply = "OK"},

    {"g", read_registers},
    {"m", read_memory},
    {"qGetTLSAddr:", find_thread_local},
    {"G", .reply = REFUSED},
    {"P", .reply = REFUSED},
    {"M", .reply = REFUSED},

    {"Z0,", add_breakpoint},
    {"z0,", remove_breakpoint},
    {"Z1,", add_breakpoint},
    {"z1,", remove_breakpoint},
    {"Z2,", add_watchpoint},
    {"z2,", remove_watchpoint},

    {"vCont?", .reply = "vCont;c;C;s;S"},
    {"vCont", note_actions, .wish = HS_GDB_RESUME},
    {"D", .reply = "OK", .wish = HS_GDB_DETACH},
    {"vKill", .reply = "OK", .wish = HS_GDB_LEAVE},
    {"k", .wish = HS_GDB_LEAVE},
    {"", .reply = ""},
};

hs_gdb_wish hs_gdb_serve(hs_gdb *gdb) {
    static char packet[HS_PACKET_BYTES_MAX];
    while (hs_packet_receive(packet)) {
        if (!gdb->omits_acks)
            hs_packet_acknowledge();
        const struct command *command = commands;
        while (!hs_text_after(packet, command->prefix))
            command++;
        if (command->perform)
            command->perform(gdb, packet + strlen(command->prefix));
        if (command->reply)
            hs_packet_send("%s", command->reply);
        if (command->wish != HS_GDB_STAY)
            return command->wish;
    }
    return HS_GDB_LEAVE;
}
