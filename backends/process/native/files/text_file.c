/* SPDX-License-Identifier: Apache-2.0 */
/* Reads and writes built-in files. */
#include "backends/process/native/files/text_file.h"

#include "backends/process/native/files/builtin.h"
#include "protocol/base/alloc.h"

/* The text is made by the first read from the start, so later reads see one consistent whole. */
typedef struct text_file {
    hs_file file;
    char *text;
    size_t size;
} text_file;

static long text_read(hs_call *call, hs_file *file, hs_cursor *to) {
    text_file *opened = (text_file *)file;
    if (!opened->text || *to->position == 0) {
        HS_AUTO_FREE char *text = hs_builtin_text(file->node, &opened->size);
        opened->text = memcpy(hs_arena_realloc(HS_WORLD, opened->text, opened->size), text, opened->size);
    }
    if (*to->position >= opened->size)
        return 0;
    long done = hs_cursor_put(to, opened->text + *to->position, opened->size - *to->position);
    *to->position += (uint64_t)HS_MAX(done, 0);
    return done;
}

static long text_write(hs_call *call, hs_file *file, hs_cursor *from) {
    return file->node->builtin->write(call, file->node, from);
}

static void text_close(hs_file *file) {
    hs_arena_free(((text_file *)file)->text);
}

hs_file *hs_builtin_open(int flags) {
    static const hs_file_ops ops = {
        .seekable = true, .read = text_read, .write = text_write, .close = text_close};
    return hs_file_new(sizeof(text_file), &ops, flags);
}
