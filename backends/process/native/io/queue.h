/* SPDX-License-Identifier: Apache-2.0 */
/* What has been written to a pipe or a socket and not yet read: a list of packets, one for each write. */
#pragma once

#include "backends/process/native/files/file.h"

typedef HS_VECTOR(hs_file *) hs_file_list;

/* Drops the references, and leaves the list empty. */
void hs_file_list_clear(hs_file_list *files);

typedef struct hs_packet {
    struct hs_packet *next;
    struct hs_sockaddr *sender; /* a datagram's; the packet owns it */
    int sender_pid;
    uint64_t due_ns;    /* of its arrival, while it is on its way to another machine */
    hs_file_list files; /* passed with SCM_RIGHTS */
    size_t size;
    size_t offset; /* bytes already read */
    uint8_t bytes[];
} hs_packet;

/* All zeroes is the empty queue. */
typedef struct hs_queue {
    hs_packet *first;
    hs_packet *last;
    size_t size; /* bytes not yet read */
    size_t count;
} hs_queue;

/* Adds a packet of exactly size bytes from the guest. NULL, with nothing added, if a buffer is bad. */
hs_packet *hs_queue_take(hs_queue *queue, hs_cursor *from, size_t size);

/* Adds a packet of the engine's own bytes. */
hs_packet *hs_queue_add(hs_queue *queue, const void *bytes, size_t size);

/* Reads the queue as a stream: at most size bytes, and not past a packet that carries files, which go to
 * *ret_files. Gives the count, or -EFAULT. */
long hs_queue_read(hs_queue *queue, hs_cursor *to, size_t size, bool peek, hs_file_list *ret_files);

/* Gives the caller the packet's files, or more references to them if it only peeks. */
void hs_packet_hand_files(hs_packet *packet, bool peek, hs_file_list *ret_files);

/* No byte of it has been read. */
void hs_queue_move_first(hs_queue *from, hs_queue *to);

void hs_queue_drop_first(hs_queue *queue);
void hs_queue_clear(hs_queue *queue);

/* What Linux charges a datagram socket's buffer for it, roughly. */
size_t hs_queue_charge(const hs_queue *queue);
