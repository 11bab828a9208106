/* SPDX-License-Identifier: Apache-2.0 */
/* Lists the top folders, and what is built into /etc, /sys and /var. */
#include "backends/process/native/files/top.h"

#include "backends/process/native/files/devices.h"
#include "backends/process/native/files/proc.h"

static void print_users(FILE *out, const hs_node *node) {
    fprintf(out,
            "root:x:0:0:root:/root:/bin/sh\n"
            "user:x:%d:%d::%s:/bin/sh\n"
            "nobody:x:65534:65534:nobody:/nonexistent:/usr/sbin/nologin\n",
            HS_GUEST_UID, HS_GUEST_GID, hs_tree()->home);
}

static void print_groups(FILE *out, const hs_node *node) {
    fprintf(out, "root:x:0:\nuser:x:%d:\nnogroup:x:65534:\n", HS_GUEST_GID);
}

static void print_cpu_range(FILE *out, const hs_node *node) {
    fprintf(out, "0-%d\n", HS_GUEST_CPUS - 1);
}

static void print_hosts(FILE *out, const hs_node *node) {
    (void)fputs("127.0.0.1 localhost\n", out);
    HS_EACH_MACHINE(machine)
        fprintf(out, "%s %s\n", hs_get_text(machine->setup, "address", "127.0.0.1"), machine->name);
    (void)fputs("::1 localhost ip6-localhost ip6-loopback\n", out);
}

static const hs_builtin etc[] = {
    HS_BUILTIN_FILE("group", .print = print_groups),
    HS_BUILTIN_FILE("hostname", .print = hs_builtin_print_host_name),
    HS_BUILTIN_FILE("hosts", .print = print_hosts),
    HS_BUILTIN_FILE("nsswitch.conf", .text = "passwd: files\ngroup: files\nhosts: files dns\n"
                                             "protocols: files\nservices: files\n"),
    HS_BUILTIN_FILE("passwd", .print = print_users),
    {0},
};

static const hs_builtin cpu[] = {
    HS_BUILTIN_FILE("online", .print = print_cpu_range),
    HS_BUILTIN_FILE("possible", .print = print_cpu_range),
    HS_BUILTIN_FILE("present", .print = print_cpu_range),
    {0},
};

static const hs_builtin var[] = {
    {"tmp", S_IFDIR | S_ISVTX | 0777},
    {0},
};

static const hs_builtin top[] = {
    {"dev", S_IFDIR | 0755, .children = hs_builtin_dev, .is_opaque = true},
    {"etc", S_IFDIR | 0755, .children = etc},
    {"proc", S_IFDIR | 0555, .children = hs_builtin_proc, .is_opaque = true},
    HS_BUILTIN_FOLDER("sys", HS_BUILTIN_FOLDER("devices", HS_BUILTIN_FOLDER("system", {"cpu", S_IFDIR | 0555,
                                                                                       .children = cpu,
                                                                                       .is_opaque = true}))),
    {"tmp", S_IFDIR | S_ISVTX | 0777},
    {"var", S_IFDIR | 0755, .children = var},
    {0},
};

const hs_builtin hs_builtin_root = {"", S_IFDIR | 0755, .children = top};
