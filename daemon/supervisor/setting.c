/* SPDX-License-Identifier: Apache-2.0 */
/* The small text files of /proc and of cgroups. */
#include "daemon/supervisor/setting.h"

#include <ctype.h>
#include <fcntl.h>

#include "protocol/base/alloc.h"
#include "protocol/base/fd.h"
#include "protocol/base/text.h"

int hs_write_setting(int folder, const char *name, const char *value) {
    HS_AUTO_CLOSE int fd = openat(folder, name, O_WRONLY | O_CLOEXEC);
    return fd < 0 ? -errno : hs_write_full(fd, value, strlen(value));
}

char *hs_read_setting(int folder, const char *name) {
    HS_AUTO_CLOSE int fd = openat(folder, name, O_RDONLY | O_CLOEXEC);
    char *text = NULL;
    hs_error gone;
    return hs_read_all(fd, name, 64 * HS_MIB, &text, NULL, &gone) < 0 ? hs_strdup("") : text;
}

uint64_t hs_setting_number(const char *text, const char *key) {
    for (const char *line = text; *line; line += *line == '\n') {
        const char *rest = hs_text_after(line, key);
        if (rest && isblank((unsigned char)*rest))
            return strtoull(rest, NULL, 10);
        line = strchrnul(line, '\n');
    }
    return 0;
}
