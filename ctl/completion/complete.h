/* SPDX-License-Identifier: Apache-2.0 */
/* `hairspringctl __complete PROGRAM WORD... CURRENT`, which the shells' scripts call. It is no public
 * interface.
 *
 * The first line printed is the start of CURRENT that stays as it is, such as `--format=`, or is empty. Each
 * further line says what the rest could be:
 *
 *   NAME <tab> ABOUT   this name, which needs no quoting; no space is to follow one that ends in `=`
 *   :files, :folders   the name of one
 *   :command <tab> N   a word of another command, which starts after the first N words
 */
#pragma once

#include "ctl/session/session.h"

/* words ends with NULL. It reports no error, and the process exits if the names take too long. */
void hs_complete(hs_session *session, char **words);
