/* SPDX-License-Identifier: Apache-2.0 */
/* Names the sandbox's layers, and the mend for each that is missing. */
#include "daemon/supervisor/keeper/layers.h"

#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "protocol/base/alloc.h"
#include "protocol/base/fd.h"
#include "protocol/base/install.h"
#include "protocol/base/text.h"
#include "protocol/job/sandbox.h"

static const struct {
    const char *name;
    const char *purpose;
    const char *mend;
    const char *container_mend;
} table[HS_LAYER_COUNT] = {
    [HS_LAYER_NAMESPACES] = {"namespaces", "trials have their own files, processes and network",
                             "use Linux 5.12 or later, with user.max_user_namespaces above 0 and, where it "
                             "exists, kernel.unprivileged_userns_clone=1",
                             "start the container with --security-opt seccomp=unconfined --security-opt "
                             "apparmor=unconfined --security-opt systempaths=unconfined"},
    [HS_LAYER_SECCOMP] = {"seccomp", "trials cannot open sockets or make unusual system calls",
                          "use a kernel built with CONFIG_SECCOMP_FILTER, and do not filter out seccomp()"},
    [HS_LAYER_CGROUP] = {"cgroup", "the kernel enforces memory_max, pids_max and cpus",
                         "run the daemon as a systemd unit with Delegate=yes",
                         "give the container itself limits (--memory, --pids-limit, --cpus); inside it, "
                         "memory and processes are limited by polling"},
    [HS_LAYER_LANDLOCK] = {"landlock", "trials cannot read outside their view or write outside their scratch",
                           "use Linux 5.13 or later, with landlock in its lsm= list"},
    [HS_LAYER_LANDLOCK_SIGNALS] = {"landlock_signals", "trials can signal only their own processes",
                                   "use Linux 6.12 or later, with landlock in its lsm= list"},
};

void hs_layers_lose(hs_layers *layers, hs_layer layer, const char *reason) {
    free(layers->missing[layer]);
    layers->missing[layer] = hs_text_line(reason);
}

void hs_layers_init(hs_layers *layers) {
    *layers = (hs_layers){0};
    /* A kernel that would take a filter gets as far as finding that there is none. */
    if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, NULL) < 0 && errno != EFAULT)
        hs_layers_lose(layers, HS_LAYER_SECCOMP, "the kernel takes no seccomp filters");

    long abi = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    layers->landlock_abi = (uint64_t)HS_MAX(abi, 0);
    if (abi <= 0)
        hs_layers_lose(layers, HS_LAYER_LANDLOCK, "the kernel does not offer Landlock");
    if (abi < HS_LANDLOCK_ABI_SIGNALS)
        hs_layers_lose(layers, HS_LAYER_LANDLOCK_SIGNALS, "the kernel has no Landlock that confines signals");
}

void hs_layers_done(hs_layers *layers) {
    for (size_t i = 0; i < HS_LAYER_COUNT; i++)
        free(layers->missing[i]);
}

static bool is_missed(const hs_layers *layers, hs_layer layer) {
    return layers->missing[layer] && (layer < HS_LAYER_LANDLOCK || layers->missing[HS_LAYER_NAMESPACES]);
}

static bool apparmor_restricts_namespaces(void) {
    HS_AUTO_FREE char *value = NULL;
    hs_error absent;
    const char *setting = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";
    return hs_read_file(setting, HS_KIB, &value, NULL, &absent) == 0 && value[0] == '1';
}

static const char *container_name(void) {
    if (access("/.dockerenv", F_OK) == 0)
        return "docker";
    return access("/run/.containerenv", F_OK) == 0 ? "podman" : "none";
}

static char *find_mend(hs_layer layer) {
    if (table[layer].container_mend && strcmp(container_name(), "none") != 0)
        return hs_strdup(table[layer].container_mend);

    HS_AUTO_FREE char *keeper = NULL;
    hs_error err;
    if (layer == HS_LAYER_NAMESPACES && apparmor_restricts_namespaces() &&
        hs_install_path(HS_PKGLIBEXECDIR, "hairspring-sandbox", &keeper, &err) == 0)
        return hs_format("AppArmor restricts user namespaces: put `abi <abi/4.0>, profile hairspring \"%s\" "
                         "flags=(unconfined) { userns, }` in /etc/apparmor.d/hairspring, then run `sudo "
                         "apparmor_parser -r /etc/apparmor.d/hairspring`",
                         keeper);
    HS_AUTO_FREE char *units = NULL;
    if (layer == HS_LAYER_CGROUP && hs_install_path("lib/systemd/user", NULL, &units, &err) == 0)
        return hs_format(
            "on a host with cgroup v2, run `systemctl --user enable --now "
            "%s/hairspringd.{socket,service}`; until then memory and processes are limited by polling",
            units);
    return hs_strdup(table[layer].mend);
}

static void set_mend(json_object *row, const hs_layers *layers, hs_layer layer) {
    HS_AUTO_FREE char *mend = layers->missing[layer] ? find_mend(layer) : NULL;
    hs_set_text(row, "mend", mend);
}

int hs_layers_require_full(const hs_layers *layers, hs_error *err) {
    for (hs_layer layer = 0; layer < HS_LAYER_COUNT; layer++) {
        if (!is_missed(layers, layer))
            continue;
        HS_AUTO_FREE char *mend = find_mend(layer);
        return hs_error_say(err, -EOPNOTSUPP,
                            "this daemon is set to refuse a reduced sandbox, and %s is missing (%s); %s",
                            table[layer].name, layers->missing[layer], mend);
    }
    return 0;
}

json_object *hs_layers_report(const hs_layers *layers) {
    json_object *present = hs_new_array(), *missing = hs_new_array();
    for (hs_layer layer = 0; layer < HS_LAYER_COUNT; layer++) {
        if (!layers->missing[layer])
            hs_push(present, hs_new_text(table[layer].name));
        if (!is_missed(layers, layer))
            continue;
        json_object *row = hs_push(missing, hs_new_object());
        hs_set_text(row, "layer", table[layer].name);
        hs_set_text(row, "reason", layers->missing[layer]);
        set_mend(row, layers, layer);
    }
    json_object *report = hs_new_object();
    hs_set_text(report, "level", hs_value_length(missing) == 0 ? "full" : "reduced");
    hs_set_text(report, "container", container_name());
    hs_set(report, "layers", present);
    hs_set(report, "missing", missing);
    return report;
}

json_object *hs_layers_checks(const hs_layers *layers, bool required) {
    json_object *checks = hs_new_array();
    for (hs_layer layer = 0; layer < HS_LAYER_COUNT; layer++) {
        if (layers->missing[layer] && !is_missed(layers, layer))
            continue;
        json_object *row = hs_push(checks, hs_new_object());
        hs_set_text(row, "name", table[layer].name);
        hs_set_bool(row, "ok", !layers->missing[layer]);
        hs_set_bool(row, "required", required);
        hs_set_text(row, "detail", layers->missing[layer] ?: table[layer].purpose);
        set_mend(row, layers, layer);
    }
    return checks;
}
