/* SPDX-License-Identifier: Apache-2.0 */
/* Histories' reports as one HTML page that loads nothing. */
#pragma once

#include "protocol/base/value.h"

/* The caller frees it. */
char *hs_history_page(json_object *reports);

/* The web UI's own files, which embed_page.sh puts together. */
extern const char hs_page_style[], hs_page_script[];
