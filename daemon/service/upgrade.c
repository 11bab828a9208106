/* SPDX-License-Identifier: Apache-2.0 */
/* Notices that the installation was replaced. A daemon starts its helpers by name, so after an upgrade it
 * would run those of another version. It looks when a job starts or ends, and so needs no timer. */
#include "daemon/service/internal.h"
#include "protocol/base/containers.h"
#include "protocol/base/install.h"
#include "protocol/base/text.h"
#include "protocol/control/places.h"

char *hs_upgrade_mark_programs(void) {
    static const struct {
        const char *folder, *name;
    } programs[] = {
        {HS_BINDIR, "hairspringd"},
        {HS_PKGLIBEXECDIR, "hairspring-sandbox"},
        {HS_PKGLIBEXECDIR, "hairspring-runner"},
        {HS_PKGLIBEXECDIR, "hairspring-engine"},
    };
    HS_AUTO_TEXTS char **marks = NULL;
    for (size_t i = 0; i < HS_COUNT(programs); i++) {
        HS_AUTO_FREE char *path = NULL;
        if (hs_install_path(programs[i].folder, programs[i].name, &path, &(hs_error){0}) == 0)
            arrput(marks, hs_strdup(hs_build_id(path).text));
    }
    return hs_text_join(marks, " ");
}

bool hs_upgrade_is_due(hs_service *service) {
    HS_AUTO_FREE char *now = service->programs ? hs_upgrade_mark_programs() : NULL;
    return service->outdated = now && !hs_text_is(now, service->programs);
}

bool hs_service_is_outdated(const hs_service *service) {
    return service->outdated;
}
