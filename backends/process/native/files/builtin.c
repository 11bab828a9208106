/* SPDX-License-Identifier: Apache-2.0 */
/* Finds built-in files, and makes their text. */
#include "backends/process/native/files/builtin.h"

#include "protocol/base/containers.h"
#include "protocol/base/text.h"

void hs_builtin_print_host_name(FILE *out, const hs_node *node) {
    fprintf(out, "%s\n", hs_here()->name);
}

/* -1 unless name is a number as the kernel would write it. */
static int number_in(const char *name) {
    uint64_t number;
    if (hs_text_to_u64(name, 10, &number) < 0 || number > INT_MAX || (name[0] == '0' && name[1]))
        return -1;
    return (int)number;
}

static const hs_builtin *rows_of(const hs_node *folder) {
    return folder->builtin ? folder->builtin->children : NULL;
}

const hs_builtin *hs_builtin_find(const hs_node *folder, const char *name) {
    for (const hs_builtin *row = rows_of(folder); row && row->mode; row++) {
        int number = row->next_number ? number_in(name) : -1;
        if (number >= 0 ? row->next_number(folder, number) == number : hs_text_is(row->name, name))
            return row;
    }
    return NULL;
}

char **hs_builtin_list(const hs_node *folder) {
    char **names = NULL;
    for (const hs_builtin *row = rows_of(folder); row && row->mode; row++) {
        if (row->name)
            arrput(names, hs_strdup(row->name));
        for (int number = 0; row->next_number && (number = row->next_number(folder, number)) >= 0; number++)
            arrput(names, hs_format("%d", number));
    }
    return names;
}

void hs_builtin_adopt(hs_node *node, const hs_node *folder, const char *name) {
    node->number = node->builtin->next_number ? number_in(name) : 0;
    node->id = S_ISDIR(node->mode) && node->number > 0 ? node->number : folder->id;
    node->is_users = node->is_groups = node->id > 0;
    /* Files in /proc and /sys have no size, but programs expect one of those in /etc. */
    if (S_ISREG(node->mode) && !hs_builtin_is_opaque(folder))
        free(hs_builtin_text(node, &node->size));
}

char *hs_builtin_text(const hs_node *node, size_t *ret_size) {
    char *text;
    FILE *out = hs_allocated(open_memstream(&text, ret_size));
    if (node->builtin->print)
        node->builtin->print(out, node);
    else if (node->builtin->text)
        (void)fputs(node->builtin->text, out);
    HS_ASSERT(fclose(out) == 0);
    return text;
}
