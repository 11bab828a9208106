/* SPDX-License-Identifier: Apache-2.0 */
/* A packet is $text#checksum. */
#include "backends/process/native/debug/packet.h"

#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/socket.h>

#include "backends/search/channel.h"
#include "protocol/base/containers.h"
#include "protocol/base/fd.h"

enum {
    INTERRUPT = 0x03,
    ESCAPE = '}',
    ESCAPE_FLIP = 0x20,
};

static int next_byte(void) {
    uint8_t byte;
    return hs_read_full(HS_EXECUTOR_FD_DEBUGGER, &byte, 1) == 1 ? byte : EOF;
}

bool hs_packet_receive(char text[HS_PACKET_BYTES_MAX]) {
    int byte = 0;
    while (byte != '$' && byte != EOF)
        byte = next_byte();
    size_t length = 0;
    while ((byte = next_byte()) != '#' && byte != EOF)
        if (length < HS_PACKET_BYTES_MAX - 1)
            text[length++] = (char)byte;
    text[length] = '\0';
    char checksum[2];
    return hs_read_full(HS_EXECUTOR_FD_DEBUGGER, checksum, sizeof checksum) == sizeof checksum;
}

hs_line_news hs_packet_poll(void) {
    while (poll(&(struct pollfd){.fd = HS_EXECUTOR_FD_DEBUGGER, .events = POLLIN}, 1, 0) > 0) {
        int byte = next_byte();
        if (byte == EOF || byte == INTERRUPT)
            return byte == EOF ? HS_LINE_CLOSED : HS_LINE_INTERRUPT;
    }
    return HS_LINE_QUIET;
}

/* A line that has closed shows at the next read. */
static void transmit(const char *bytes, size_t size) {
    (void)send(HS_EXECUTOR_FD_DEBUGGER, bytes, size, MSG_NOSIGNAL);
}

void hs_packet_acknowledge(void) {
    transmit("+", 1);
}

static void frame(const char *text, size_t size) {
    uint8_t sum = 0;
    for (size_t i = 0; i < size; i++)
        sum += (uint8_t)text[i];
    char end[sizeof "#00"];
    snprintf(end, sizeof end, "#%02x", sum);

    HS_AUTO_ARRAY char *packet = NULL;
    arrput(packet, '$');
    HS_APPEND(packet, text, size);
    HS_APPEND(packet, end, strlen(end));
    transmit(packet, arrlenu(packet));
}

void hs_packet_send(const char *format, ...) {
    HS_AUTO_FREE char *text = NULL;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    frame(hs_allocated(length < 0 ? NULL : text), (size_t)length);
}

void hs_packet_send_bytes(char letter, const void *bytes, size_t size) {
    HS_AUTO_ARRAY char *text = NULL;
    arrput(text, letter);
    for (const char *byte = bytes; size > 0; byte++, size--) {
        bool is_special = *byte && strchr("$#}*", *byte);
        if (is_special)
            arrput(text, ESCAPE);
        arrput(text, is_special ? (char)(*byte ^ ESCAPE_FLIP) : *byte);
    }
    frame(text, arrlenu(text));
}

char *hs_packet_hex(const void *bytes, size_t size) {
    char *hex = hs_alloc(size + 1, 2);
    for (size_t i = 0; i < size; i++)
        snprintf(hex + 2 * i, sizeof "00", "%02x", ((const uint8_t *)bytes)[i]);
    return hex;
}
