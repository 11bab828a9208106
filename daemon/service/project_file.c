/* SPDX-License-Identifier: Apache-2.0 */
/* Keeps the targets of `serve` up to date with its hairspring.toml, which every other command reads afresh.
 * The file is looked at when targets are wanted, so a call made after an edit always sees it. */
#include <sys/stat.h>

#include "daemon/log/log.h"
#include "daemon/service/internal.h"
#include "protocol/base/alloc.h"
#include "protocol/base/text.h"

static void note_fault(hs_service *service, const hs_error *err) {
    if (!hs_text_is(service->project_fault, err->message))
        hs_log(LOG_ERR, NULL, "%s", err->message);
    free(service->project_fault);
    service->project_fault = hs_strdup(err->message);
}

void hs_project_file_refresh(hs_service *service) {
    const hs_settings_source *source = service->host.source;
    struct stat status = {0};
    /* A pipe can be read only once. */
    if (!source->project_file || (stat(source->project_file, &status) == 0 && !S_ISREG(status.st_mode)))
        return;
    HS_AUTO_FREE char *stamp =
        hs_format("%ju %jd %jd.%ld", (uintmax_t)status.st_ino, (intmax_t)status.st_size,
                  (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
    if (hs_text_is(service->project_stamp, stamp))
        return;
    free(HS_TAKE(service->project_stamp));

    HS_CLEANUP(hs_settings_freep) hs_settings *fresh = NULL;
    hs_error err;
    if (hs_settings_load(source, &fresh, &err) < 0) {
        hs_error_prepend(&err, "the old targets stay");
        note_fault(service, &err);
        return;
    }
    hs_served_targets_free(service->settings->targets);
    service->settings->targets = HS_TAKE(fresh->targets);
    service->project_stamp = HS_TAKE(stamp);
    free(HS_TAKE(service->project_fault));
}
