/* SPDX-License-Identifier: Apache-2.0 */
/* The keepsake is a memory file in systemd's file descriptor store. */
#include "daemon/keepsake.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "daemon/log/log.h"
#include "protocol/base/fd.h"

#define NAME "variables"

void hs_keepsake_give(json_object *map) {
    if (json_object_object_length(map) == 0)
        return;
    HS_AUTO_CLOSE int fd = memfd_create(NAME, MFD_CLOEXEC);
    int r = fd < 0 || json_object_to_fd(fd, map, JSON_C_TO_STRING_PLAIN) < 0
                ? -errno
                : sd_pid_notify_with_fds(0, 0, "FDSTORE=1\nFDNAME=" NAME "\nFDPOLL=0", &fd, 1);
    if (r < 0)
        hs_log(LOG_ERR, NULL, "give systemd the variables of the runs that are left: %s", strerror(-r));
}

/* Only a memory file has seals. An earlier start that failed may have read it already. */
bool hs_keepsake_read(int fd, json_object **ret) {
    if (*ret || fcntl(fd, F_GET_SEALS) < 0 || lseek(fd, 0, SEEK_SET) < 0)
        return false;
    *ret = json_object_from_fd(fd);
    (void)close(fd);
    return true;
}

void hs_keepsake_drop(void) {
    (void)sd_notify(0, "FDSTOREREMOVE=1\nFDNAME=" NAME);
}
