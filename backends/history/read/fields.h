/* SPDX-License-Identifier: Apache-2.0 */
/* The fields of one event, whatever its notation. */
#pragma once

#include "backends/history/read/scan.h"

typedef enum hs_event_field {
    HS_FIELD_PROCESS,
    HS_FIELD_TYPE,
    HS_FIELD_F,
    HS_FIELD_VALUE,
    HS_FIELD_TIME,
    HS_FIELD_KEY,
    HS_FIELD_IGNORED,
} hs_event_field;

typedef struct hs_event_fields {
    const char *place;
    hs_datum values[HS_FIELD_IGNORED + 1];
    unsigned seen; /* a bit for each field */
} hs_event_fields;

hs_event_field hs_event_field_find(const char *name, size_t length);

/* Fails if the event has that field already. */
bool hs_event_fields_set(hs_scan *scan, hs_event_fields *fields, hs_event_field field, hs_datum value);

/* Checks the event and, if it is a client's, adds it to the scan's. */
bool hs_event_fields_record(hs_scan *scan, const hs_event_fields *fields);
