/* SPDX-License-Identifier: Apache-2.0 */
/* Resolves paths as the kernel does, and keeps what the view needs for them to resolve alike inside. */
#include "daemon/supervisor/keeper/view.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "protocol/base/containers.h"
#include "protocol/base/path.h"
#include "protocol/base/text.h"

enum {
    LINKS_MAX = 40 /* the kernel's */
};

const char *const hs_view_devices[] = {"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"};
const size_t hs_view_device_count = HS_COUNT(hs_view_devices);

void hs_view_done(hs_view *view) {
    hs_texts_free(view->shown);
    hs_texts_free(view->hidden);
    hs_texts_free(view->passed);
    HS_FOREACH(link, view->links) {
        free(link->path);
        free(link->target);
    }
    arrfree(view->links);
}

static bool within_any(const char *path, char *const *folders) {
    HS_FOREACH(folder, folders)
        if (hs_path_within(path, *folder))
            return true;
    return false;
}

static void remove_text(char **texts, size_t index) {
    free(texts[index]);
    arrdel(texts, index);
}

/* The sandbox has its own of these. */
static bool is_kernels(const char *path) {
    return hs_path_within(path, "/proc") || hs_path_within(path, "/sys") ||
           (hs_path_within(path, "/dev") && !hs_path_within(path, "/dev/shm"));
}

static bool is_forbidden(const hs_view *view, const char *path) {
    return hs_text_is(path, "/") || is_kernels(path) || within_any(path, view->hidden);
}

void hs_view_hide(hs_view *view, const char *path) {
    char *real = realpath(path, NULL);
    if (real)
        arrput(view->hidden, real);
}

void hs_view_spare(hs_view *view, const char *path) {
    HS_AUTO_FREE char *real = realpath(path, NULL);
    for (size_t i = arrlenu(view->hidden); real && i-- > 0;)
        if (hs_path_within(real, view->hidden[i]))
            remove_text(view->hidden, i);
}

bool hs_view_covers(const hs_view *view, const char *path) {
    return within_any(path, view->shown);
}

static void keep_link(hs_view *view, const char *path, const char *target) {
    HS_FOREACH(link, view->links)
        if (hs_text_is(link->path, path))
            return;
    if (!is_forbidden(view, path))
        arrput(view->links, ((hs_view_link){hs_strdup(path), hs_strdup(target)}));
}

static void replace(char **text, char *replacement) {
    free(*text);
    *text = replacement;
}

/* Moves *real along path. */
static int walk(hs_view *view, const char *path, char **real, unsigned *links_left) {
    if (path[0] == '/')
        replace(real, hs_strdup("/"));
    HS_AUTO_FREE char *copy = hs_strdup(path);
    for (char *rest = copy, *name; (name = strsep(&rest, "/"));) {
        if (!*name || hs_text_is(name, "."))
            continue;
        if (hs_text_is(name, "..")) {
            if (!is_forbidden(view, *real))
                arrput(view->passed, hs_strdup(*real));
            replace(real, hs_path_parent(*real));
            continue;
        }
        HS_AUTO_FREE char *next = hs_path_join(*real, name);
        char target[PATH_MAX];
        ssize_t length = readlink(next, target, sizeof target - 1);
        if (length < 0 && errno != EINVAL)
            return -errno;
        if (length < 0) {
            replace(real, HS_TAKE(next));
            continue;
        }
        if ((*links_left)-- == 0)
            return -ELOOP;
        target[length] = '\0';
        keep_link(view, next, target);
        int r = walk(view, target, real, links_left);
        if (r < 0)
            return r;
    }
    return 0;
}

int hs_view_show(hs_view *view, const char *path) {
    if (access(path, F_OK) < 0)
        return -errno;
    HS_AUTO_FREE char *real = hs_strdup("/");
    unsigned links_left = LINKS_MAX;
    int r = walk(view, path, &real, &links_left);
    if (r < 0)
        return r;
    if (is_forbidden(view, real))
        return -EPERM;
    if (hs_view_covers(view, real))
        return 0;
    for (size_t i = arrlenu(view->shown); i-- > 0;)
        if (hs_path_within(view->shown[i], real))
            remove_text(view->shown, i);
    arrput(view->shown, HS_TAKE(real));
    return 0;
}

bool hs_view_could_show(const hs_view *view, const char *path) {
    if (path[0] != '/' || is_kernels(path))
        return false;
    HS_AUTO_FREE char *real = realpath(path, NULL);
    struct stat status;
    return real && !is_forbidden(view, real) && access(real, R_OK) == 0 && stat(real, &status) == 0 &&
           (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
}

static bool holds_hidden(const hs_view *view, const char *folder) {
    HS_FOREACH(hidden, view->hidden)
        if (hs_path_within(*hidden, folder))
            return true;
    return false;
}

static void flatten(const hs_view *view, const char *path, json_object *readable, json_object *listable) {
    if (within_any(path, view->hidden))
        return;
    if (!holds_hidden(view, path)) {
        hs_push(readable, hs_new_text(path));
        return;
    }
    hs_push(listable, hs_new_text(path));
    HS_AUTO_FOLDER DIR *entries = opendir(path);
    for (struct dirent *entry; (entry = hs_folder_next(entries));) {
        HS_AUTO_FREE char *child = hs_path_join(path, entry->d_name);
        flatten(view, child, readable, listable);
    }
}

void hs_view_flatten(const hs_view *view, json_object *readable, json_object *listable) {
    HS_FOREACH(path, view->shown)
        flatten(view, *path, readable, listable);
}
