/* SPDX-License-Identifier: Apache-2.0 */
/* Frames: a 32-bit big-endian length, then that many bytes holding one msgpack map with string keys.
 * The control socket and the runner's socket both carry them. */
#pragma once

#include "protocol/base/error.h"
#include "protocol/base/value.h"

enum {
    HS_FRAME_HEADER_BYTES = 4,
    HS_FRAME_BYTES_MAX = 8 << 20,
    HS_FRAME_VALUES_MAX = 500000,
    HS_FRAME_DEPTH_MAX = 32, /* msgpack-c's own limit */
};

/* Appends message as a frame to the array *bytes. -EMSGSIZE, with *bytes unchanged, if it is too large.
 * A string that is not UTF-8 travels as msgpack bin. */
int hs_frame_encode(json_object *message, uint8_t **bytes, hs_error *err);

/* Decodes the frame at the start of bytes. Returns how many bytes it took, 0 if it is not yet whole,
 * -EMSGSIZE as soon as its header shows that it is too large, or -EBADMSG. */
int hs_frame_decode(const uint8_t *bytes, size_t size, json_object **ret, hs_error *err);

/* Blocking, on a socket; no SIGPIPE. Receiving returns 1, or 0 if the peer closed between frames. */
int hs_frame_send(int fd, json_object *message, hs_error *err);
int hs_frame_receive(int fd, json_object **ret, hs_error *err);
