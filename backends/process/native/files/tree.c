/* SPDX-License-Identifier: Apache-2.0 */
/* Makes and frees nodes, and merges the layers of a folder. */
#include "backends/process/native/files/tree.h"

#include <stdio.h>

#include "backends/process/native/files/builtin.h"
#include "backends/process/native/files/unsynced.h"
#include "backends/process/native/files/usage.h"
#include "backends/process/native/kernel/clock.h"
#include "backends/process/native/kernel/ending.h"
#include "protocol/base/containers.h"
#include "protocol/base/path.h"

enum {
    /* A larger folder remembers a removed name only if a lower layer has it. */
    REMEMBERING_ENTRIES_MAX = 1024,
    /* 2000-01-01, for what the sandbox makes anew in every run: folders and links. */
    ORIGINAL_SECONDS = 946684800,
};

static void set_times(hs_node *node, struct timespec time) {
    node->accessed = node->modified = node->changed = time;
}

hs_node *hs_node_new(mode_t mode) {
    if (++hs_tree()->node_count > HS_NODES_MAX)
        hs_end_unrated(HS_UNRATED_MEMORY_LIMIT, "the program used more than %d files", HS_NODES_MAX);
    hs_node *node = HS_WORLD_NEW(hs_node);
    node->inode = ++hs_tree()->last_inode;
    node->mode = mode;
    node->is_users = node->is_groups = true;
    if (S_ISDIR(mode))
        node->size = HS_BLOCK_BYTES;
    if (S_ISREG(mode))
        node->seals = F_SEAL_SEAL;
    set_times(node, hs_timespec_from_ns(hs_realtime_ns()));
    return node;
}

static hs_node *original_new(mode_t mode) {
    hs_node *node = hs_node_new(mode);
    if (S_ISDIR(mode))
        node->is_original = true;
    set_times(node, (struct timespec){ORIGINAL_SECONDS});
    return node;
}

/* These are root's whoever runs us. The host cannot say so to root, nor to "nobody", whose id a user
 * namespace also gives to every other owner. */
static bool is_system(const char *path) {
    static const char *const folders[] = {"/bin", "/etc", "/lib", "/lib64", "/sbin", "/usr"};
    for (size_t i = 0; i < HS_COUNT(folders); i++)
        if (hs_path_within(path, folders[i]))
            return !hs_path_within(path, hs_the_options.project);
    return false;
}

static hs_node *node_from_host(hs_host_file *host) {
    hs_node *node = original_new(host->mode);
    node->host = host;
    node->inode = hs_host_inode(host->path);
    node->is_users = host->is_users && !is_system(host->path);
    node->is_groups = node->is_users || host->is_groups;
    if (S_ISREG(host->mode))
        set_times(node, host->modified);
    if (S_ISREG(host->mode) || S_ISLNK(host->mode))
        node->size = host->size;
    if (S_ISLNK(host->mode))
        node->target = hs_arena_strdup(HS_WORLD, host->target);
    return node;
}

static hs_node *node_from_builtin(const hs_builtin *builtin, hs_host_file *host) {
    hs_node *node = original_new(builtin->mode);
    node->builtin = builtin;
    node->is_users = node->is_groups = false;
    if (host && S_ISDIR(host->mode) && S_ISDIR(builtin->mode))
        node->host = host;
    return node;
}

void hs_tree_boot(const hs_builtin *top) {
    hs_node *root = node_from_builtin(top, hs_host_root());
    root->links = 1;
    hs_here()->root = root;
}

static void free_if_unused(hs_node *node) {
    while (node && node->links == 0 && node->references == 0) {
        if (S_ISDIR(node->mode)) {
            HS_VECTOR_FOREACH(entry, &node->entries)
                hs_arena_free(entry->name);
            hs_arena_free(node->entries.items);
        } else if (S_ISREG(node->mode)) {
            hs_unsynced_forget(node);
            hs_slot_free(node->slot);
        } else if (S_ISLNK(node->mode)) {
            hs_arena_free(node->target);
        }
        hs_node *parent = node->parent;
        hs_arena_free(node->locks);
        hs_arena_free(node->name);
        hs_arena_free(node);
        hs_tree()->node_count--;
        if (parent)
            parent->references--;
        node = parent;
    }
}

hs_node *hs_node_ref(hs_node *node) {
    node->references++;
    return node;
}

void hs_node_unref(hs_node *node) {
    if (node)
        node->references--;
    free_if_unused(node);
}

hs_node *hs_file_node(hs_file *file) {
    if (!file->node) {
        file->node = hs_node_ref(hs_node_new(file->ops->mode));
        file->node->inode = file->inode;
        file->node->anonymous = file;
    }
    return file->node;
}

void hs_node_place(hs_node *node, hs_node *folder, const char *name) {
    hs_node *old_parent = node->parent;
    hs_arena_free(node->name);
    node->name = hs_arena_strdup(HS_WORLD, name);
    node->parent = hs_node_ref(folder);
    node->deleted = false;
    if (!node->disk && !hs_builtin_is_opaque(node))
        node->disk = folder->disk;
    hs_node_unref(old_parent);
}

static const char *entry_name(const void *entries, size_t index) {
    return ((const hs_entry *)entries)[index].name;
}

static hs_entry *find_entry(const hs_node *folder, const char *name, size_t *ret_index) {
    bool found;
    *ret_index = hs_name_search(folder->entries.items, folder->entries.count, entry_name, name, &found);
    return found ? &folder->entries.items[*ret_index] : NULL;
}

static void add_entry(hs_node *folder, size_t index, const char *name, hs_node *node) {
    *HS_VECTOR_INSERT(HS_WORLD, &folder->entries, index, 1) =
        (hs_entry){hs_arena_strdup(HS_WORLD, name), node};
    node->links++;
    hs_node_place(node, folder, name);
}

static bool shows_host(const hs_node *folder) {
    return folder->host && !hs_builtin_is_opaque(folder);
}

static hs_node *node_from_below(hs_node *folder, const char *name, const hs_builtin *builtin) {
    bool wants_host = builtin ? folder->host && S_ISDIR(builtin->mode) : shows_host(folder);
    hs_host_file *host = wants_host ? hs_host_child(folder->host, name) : NULL;
    if (!builtin)
        return host ? node_from_host(host) : NULL;
    hs_node *node = node_from_builtin(builtin, host);
    hs_builtin_adopt(node, folder, name);
    return node;
}

hs_node *hs_folder_find(hs_node *folder, const char *name) {
    /* What is built in comes and goes with processes and descriptors, so it is asked every time. */
    const hs_builtin *builtin = hs_builtin_find(folder, name);
    if (!builtin && hs_builtin_is_opaque(folder))
        return NULL;

    size_t index;
    const hs_entry *entry = find_entry(folder, name, &index);
    hs_node *node = entry ? entry->node : node_from_below(folder, name, builtin);
    if (node && !entry)
        add_entry(folder, index, name, node);
    else if (node && node->deleted)
        hs_node_place(node, folder, name);
    return node;
}

bool hs_folder_hides(const hs_node *folder, const char *name) {
    size_t index;
    const hs_entry *entry = find_entry(folder, name, &index);
    return entry && !entry->node;
}

static bool remembers_removal(hs_node *folder, const char *name) {
    return folder->is_original && (folder->entries.count <= REMEMBERING_ENTRIES_MAX ||
                                   (shows_host(folder) && hs_host_child(folder->host, name)));
}

void hs_folder_set(hs_node *folder, const char *name, hs_node *node) {
    size_t index;
    hs_entry *entry = find_entry(folder, name, &index);
    hs_node *old = entry ? entry->node : NULL;
    hs_node_mark_modified(folder);
    if (old && old->parent == folder && strcmp(old->name, name) == 0)
        old->deleted = true;

    if (entry && !node && remembers_removal(folder, name)) {
        entry->node = NULL;
    } else if (entry) {
        hs_arena_free(entry->name);
        HS_VECTOR_REMOVE(&folder->entries, index, 1);
    }
    if (node) {
        add_entry(folder, index, name, node);
        hs_node_mark_changed(node);
        hs_usage_note_made(folder, name, node->mode);
    }
    if (old) {
        old->links--;
        hs_node_mark_changed(old);
        free_if_unused(old);
    }
}

hs_node *hs_folder_provide(hs_node *folder, const char *name) {
    hs_node *node = hs_folder_find(folder, name);
    size_t index;
    if (!node && !find_entry(folder, name, &index)) {
        node = original_new(S_IFDIR | 0755);
        add_entry(folder, index, name, node);
    }
    return node && S_ISDIR(node->mode) ? node : NULL;
}

static void list_one(hs_listed **list, const char *name, uint64_t inode, mode_t mode) {
    hs_listed *listed = arraddnptr(*list, 1);
    (void)snprintf(listed->name, sizeof listed->name, "%s", name);
    listed->inode = inode;
    listed->mode = mode;
}

static int compare_listed(const void *a, const void *b) {
    return strcmp(((const hs_listed *)a)->name, ((const hs_listed *)b)->name);
}

/* Namespaces would show these with nothing in them but the way to what is shown. */
static bool is_always_there(const hs_node *folder) {
    return folder->builtin || hs_path_within(hs_the_options.project, folder->host->path) ||
           hs_path_within(hs_tree()->home, folder->host->path);
}

int hs_folder_check_listing(hs_node *folder) {
    int r = shows_host(folder) && !is_always_there(folder) ? hs_host_list(folder->host) : 0;
    if (r == -EACCES)
        hs_usage_note_refused(folder);
    return r;
}

hs_listed *hs_folder_list(hs_node *folder) {
    HS_AUTO_TEXTS char **builtin_names = hs_builtin_list(folder);
    HS_FOREACH(name, builtin_names)
        (void)hs_folder_find(folder, *name);

    hs_listed *list = NULL;
    HS_VECTOR_FOREACH(entry, &folder->entries)
        if (entry->node && (!hs_builtin_is_opaque(folder) || hs_builtin_find(folder, entry->name)))
            list_one(&list, entry->name, entry->node->inode, entry->node->mode);
    if (!shows_host(folder) || hs_host_list(folder->host) < 0)
        return list;

    /* The bundle of a failure must not change what the program sees when that is replayed. */
    size_t index;
    HS_VECTOR_FOREACH(child, &folder->host->children)
        if ((*child)->mode && !(*child)->is_bundles && !find_entry(folder, (*child)->name, &index))
            list_one(&list, (*child)->name, hs_host_inode((*child)->path), (*child)->mode);
    if (list)
        qsort(list, arrlenu(list), sizeof *list, compare_listed);
    return list;
}
