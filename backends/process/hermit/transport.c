/* SPDX-License-Identifier: Apache-2.0 */
/* The files are the guest's to tamper with, so one that cannot be read in full degrades the trial. */
#include "backends/process/hermit/transport.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "protocol/base/containers.h"
#include "protocol/base/fd.h"

/* Hidden, so that it survives a test that empties /tmp. */
#define FOLDER "/tmp/.hairspring"

typedef struct event_file {
    hs_transport transport;
    const char *variable;
    const char *path;
    hs_event_source source;
} event_file;

static const event_file files[] = {
    {HS_TRANSPORT_FILE, "HAIRSPRING_EVENTS_FILE", "/tmp/hairspring-events", HS_SOURCE_CHANNEL},
    {HS_TRANSPORT_CHANNEL, "HAIRSPRING_CHANNEL", FOLDER "/channel", HS_SOURCE_CHANNEL},
    {HS_TRANSPORT_CHANNEL, "ANTITHESIS_SDK_LOCAL_OUTPUT", FOLDER "/sdk.jsonl", HS_SOURCE_ANTITHESIS},
};

const char *hs_transport_name(hs_transport transport) {
    static const char *const names[HS_TRANSPORT_COUNT] = {"stream", "file", "channel"};
    return names[transport];
}

void hs_transport_set_variables(hs_transport transport, hs_pair **variables) {
    for (size_t i = 0; i < HS_COUNT(files); i++)
        if (files[i].transport == transport)
            hs_pairs_set(variables, files[i].variable, files[i].path);
    if (transport == HS_TRANSPORT_CHANNEL)
        hs_pairs_set(variables, "ANTITHESIS_OUTPUT_DIR", FOLDER);
}

int hs_transport_open(hs_transport transport, hs_error *err) {
    if (transport == HS_TRANSPORT_CHANNEL && mkdir(FOLDER, 0700) < 0)
        return hs_error_set(err, -errno, "create " FOLDER);
    for (size_t i = 0; i < HS_COUNT(files); i++)
        if (files[i].transport == transport && mknod(files[i].path, S_IFREG | 0600, 0) < 0)
            return hs_error_set(err, -errno, "create %s", files[i].path);
    return 0;
}

typedef struct reader {
    hs_hermit_events *events;
    hs_event_source source;
} reader;

static void take(void *context, const char *line, size_t size) {
    const reader *from = context;
    hs_hermit_events *events = from->events;
    events->hash = XXH3_64bits_withSeed(line, size, events->hash);
    HS_AUTO_EVENT hs_event event;
    hs_ledger_take(&events->ledger, from->source, line, size, &event);
    if (hs_event_is_ordered(&event))
        hs_timeline_add(&events->timeline, &event, "", 0);
}

/* Of a flood it reads just enough for the ledger to know it for one, since the start may hold a failure. */
static void read_file(const event_file *file, hs_hermit_events *events) {
    HS_AUTO_CLOSE int fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    struct stat status;
    bool is_there = fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    size_t size = is_there ? HS_MIN((size_t)status.st_size, HS_LEDGER_BYTES_MAX + 1) : 0;
    HS_AUTO_FREE char *text = hs_alloc(size + 1, 1);
    if (!is_there || hs_read_full(fd, text, size) != (ssize_t)size) {
        hs_ledger_degrade(&events->ledger, "the program removed or replaced %s", file->variable);
        return;
    }
    for (const char *line = text, *end; line < text + size; line = end + 1) {
        end = memchr(line, '\n', (size_t)(text + size - line)) ?: text + size;
        take(&(reader){events, file->source}, line, (size_t)(end - line));
    }
}

static void sift(char *bytes, hs_event_source source, hs_hermit_events *events) {
    if (bytes)
        stbds_header(bytes)->length = hs_event_sift(bytes, arrlenu(bytes), take, &(reader){events, source});
}

void hs_transport_collect(hs_transport transport, char *output, char *errors, hs_hermit_events *ret) {
    ret->ledger.resize = hs_ledger_heap;
    for (size_t i = 0; i < HS_COUNT(files); i++)
        if (files[i].transport == transport)
            read_file(&files[i], ret);
    sift(output, HS_SOURCE_STDOUT, ret);
    sift(errors, HS_SOURCE_STDERR, ret);
    hs_ledger_close(&ret->ledger);
}
