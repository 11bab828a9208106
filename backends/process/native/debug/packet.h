/* SPDX-License-Identifier: Apache-2.0 */
/* The framing of GDB's remote protocol, on the executor's descriptor 0. Nothing is buffered, so any host
 * may speak next. The line loses nothing, so no packet is checked or sent twice. */
#pragma once

#include "protocol/base/macro.h"

enum {
    HS_PACKET_BYTES_MAX = 0x4000
};

typedef enum hs_line_news {
    HS_LINE_QUIET,
    HS_LINE_INTERRUPT,
    HS_LINE_CLOSED,
} hs_line_news;

/* Waits for a packet, and cuts one that is too long. False once the line has closed. */
bool hs_packet_receive(char text[HS_PACKET_BYTES_MAX]);

/* While the program runs. It does not wait. */
hs_line_news hs_packet_poll(void);

void hs_packet_acknowledge(void);
HS_PRINTF(1, 2) void hs_packet_send(const char *format, ...);

/* A packet of one letter, and then bytes as they are. */
void hs_packet_send_bytes(char letter, const void *bytes, size_t size);

/* The caller frees it. */
char *hs_packet_hex(const void *bytes, size_t size);
