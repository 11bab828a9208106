/* SPDX-License-Identifier: Apache-2.0 */
/* The frame of a model that tries the sandbox. A model is native code in an executor, so no engine stands
 * between it and the kernel. The file that includes this defines on_load and on_step. */
#pragma once

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <arpa/inet.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <hairspring/model.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

static void on_load(void);
static void on_step(void);

/* Findings leave as the reason why the model cannot run. */
static char findings[900];

static inline void found(long result) {
    size_t used = strlen(findings);
    snprintf(findings + used, sizeof findings - used, "<%s>", result < 0 ? strerrorname_np(errno) : "ok");
}

static inline long reads(const char *path) {
    char byte;
    int fd = open(path, O_RDONLY);
    return fd < 0 ? -1 : read(fd, &byte, 1);
}

static inline long writes(const char *path) {
    int fd = open(path, O_WRONLY | O_CREAT | O_NONBLOCK, 0600);
    return fd < 0 ? -1 : write(fd, "x", 1);
}

static inline const char *temporary(const char *name) {
    static char path[4096];
    snprintf(path, sizeof path, "%s/%s", getenv("TMPDIR"), name);
    return path;
}

static inline long fills(const char *path, int mebibytes) {
    static char block[1 << 20];
    int fd = path ? open(path, O_WRONLY | O_CREAT, 0600) : memfd_create("filled", 0);
    signal(SIGXFSZ, SIG_IGN);
    while (mebibytes-- > 0)
        if (write(fd, block, sizeof block) < 0)
            return -1;
    return 0;
}

static inline long sends(int fd, const char *path) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    if (fd < 0)
        return -1;
    if (connect(fd, (struct sockaddr *)&address, sizeof address) == 0)
        return 0;
    return sendto(fd, "x", 1, 0, (struct sockaddr *)&address, sizeof address);
}

static inline int one_of_a_pair(int type) {
    int pair[2];
    return socketpair(AF_UNIX, type, 0, pair) < 0 ? -1 : pair[0];
}

static inline long connects(int port) {
    struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    return fd < 0 ? -1 : connect(fd, (struct sockaddr *)&address, sizeof address);
}

static inline long opens_of(pid_t pid, const char *file) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, file);
    return open(path, O_RDONLY);
}

static inline long holds_a_folder(void) {
    struct stat status;
    for (int fd = 0; fd < 256; fd++)
        if (fstat(fd, &status) == 0 && S_ISDIR(status.st_mode))
            return 0;
    return -1;
}

/* Each child ends by itself, should the sandbox fail to end it. */
static inline void leave_children(int count) {
    while (count-- > 0)
        if (fork() == 0) {
            setsid();
            prctl(PR_SET_NAME, "left-behind");
            sleep(60);
            _exit(0);
        }
}

static const char *configure(hs_model *model) {
    on_load();
    return *findings ? findings : NULL;
}

static void actions(const void *state, hs_actions *enabled) {
    if (!*(const char *)state)
        hs_offer(enabled, 1);
}

static void apply(void *state, hs_action action) {
    *(char *)state = 1;
    on_step();
}

static bool always(const void *state) {
    return true;
}

const hs_model hairspring_model = {
    .version = HS_MODEL_VERSION,
    .state_size = 1,
    .configure = configure,
    .actions = actions,
    .apply = apply,
    .properties = {{.name = "always", .holds = always}},
};
