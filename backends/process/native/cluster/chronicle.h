/* SPDX-License-Identifier: Apache-2.0 */
/* A trial with faults in order of virtual time: what its machines said, and what was done to them.
 * Nothing is kept unless the trial is explained. */
#pragma once

#include "backends/process/native/kernel/machine.h"

/* Whether there is any use in adding. */
bool hs_chronicle_is_kept(void);

/* kind is a literal. machine is NULL for what concerns them all. */
void hs_chronicle_add(const hs_machine *machine, const char *kind, bool is_notable, const char *text);

/* Makes the nth entry of this kind notable, from 1, and adds remark to it unless that is NULL. */
#define HS_ENTRY_OPERATION "operation"
void hs_chronicle_mark_operation(uint64_t n, const char *remark);

/* Whole lines of the current machine's output. */
void hs_chronicle_add_output(const char *lines, size_t size);

/* A fault's stretch of time, which is a moment until it is closed. */
typedef struct hs_band hs_band;
hs_band *hs_chronicle_open(hs_fault_kind kind, const char *label);
void hs_band_cover(hs_band *band, const hs_machine *machine); /* these three accept NULL */
void hs_band_extend(hs_band *band);                           /* to the trial's end, unless it is closed */
void hs_band_close(hs_band *band);

/* Adds "story" to a trial's detail. */
void hs_chronicle_report(json_object *detail);
