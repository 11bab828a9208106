/* SPDX-License-Identifier: Apache-2.0 */
/* Where the rest of this installation is. */
#include "protocol/base/install.h"

#include <sys/auxv.h>

#include "protocol/base/alloc.h"
#include "protocol/base/text.h"

static const char *const program_folders[] = {"/" HS_PKGLIBEXECDIR, "/" HS_BINDIR};

int hs_install_path(const char *folder, const char *name, char **ret, hs_error *err) {
    /* Found once: the name given to exec may be relative, and /proc may be out of reach in a sandbox. */
    static char *prefix;
    if (!prefix) {
        const char *started_as = (const char *)getauxval(AT_EXECFN);
        HS_AUTO_FREE char *self = realpath(started_as, NULL);
        if (!self)
            return hs_error_set(err, -errno, "find this program, started as %s", started_as);
        *strrchr(self, '/') = '\0';
        for (size_t i = 0; i < HS_COUNT(program_folders) && !prefix; i++)
            if (hs_text_ends_with(self, program_folders[i]))
                prefix = hs_strndup(self, strlen(self) - strlen(program_folders[i]));
        if (!prefix)
            return hs_error_say(err, -ENOENT, "%s is not part of an installation; run `meson install`", self);
    }
    *ret = name ? hs_format("%s/%s/%s", prefix, folder, name) : hs_format("%s/%s", prefix, folder);
    return 0;
}
