/* SPDX-License-Identifier: Apache-2.0 */
/* Queues of packets. */
#include "backends/process/native/io/queue.h"

enum {
    PACKET_OVERHEAD_BYTES = 768
};

void hs_file_list_clear(hs_file_list *files) {
    hs_file_list taken = *files;
    *files = (hs_file_list){0};
    HS_VECTOR_FOREACH(file, &taken)
        hs_file_unref(*file);
    hs_arena_free(taken.items);
}

static hs_packet *packet_new(size_t size) {
    hs_packet *packet = hs_arena_realloc(HS_WORLD, NULL, sizeof *packet + size);
    *packet = (hs_packet){.size = size};
    return packet;
}

static hs_packet *append(hs_queue *queue, hs_packet *packet) {
    *(queue->last ? &queue->last->next : &queue->first) = packet;
    queue->size += packet->size;
    queue->count++;
    return queue->last = packet;
}

hs_packet *hs_queue_take(hs_queue *queue, hs_cursor *from, size_t size) {
    hs_packet *packet = packet_new(size);
    if (hs_cursor_take(from, packet->bytes, size) == (long)size)
        return append(queue, packet);
    hs_arena_free(packet);
    return NULL;
}

hs_packet *hs_queue_add(hs_queue *queue, const void *bytes, size_t size) {
    hs_packet *packet = packet_new(size);
    memcpy(packet->bytes, bytes, size);
    return append(queue, packet);
}

static hs_packet *detach_first(hs_queue *queue) {
    hs_packet *packet = queue->first;
    queue->first = packet->next;
    if (!queue->first)
        queue->last = NULL;
    queue->size -= packet->size - packet->offset;
    queue->count--;
    packet->next = NULL;
    return packet;
}

void hs_queue_move_first(hs_queue *from, hs_queue *to) {
    append(to, detach_first(from));
}

void hs_queue_drop_first(hs_queue *queue) {
    hs_packet *packet = detach_first(queue);
    hs_file_list_clear(&packet->files);
    hs_arena_free(packet->sender);
    hs_arena_free(packet);
}

void hs_queue_clear(hs_queue *queue) {
    while (queue->first)
        hs_queue_drop_first(queue);
}

void hs_packet_hand_files(hs_packet *packet, bool peek, hs_file_list *ret_files) {
    HS_VECTOR_FOREACH(file, &packet->files)
        *HS_VECTOR_PUSH(HS_WORLD, ret_files) = hs_file_ref(*file);
    if (!peek)
        hs_file_list_clear(&packet->files);
}

long hs_queue_read(hs_queue *queue, hs_cursor *to, size_t size, bool peek, hs_file_list *ret_files) {
    size_t done = 0;
    size = HS_MIN(size, to->left);
    for (hs_packet *packet = queue->first, *next; packet && done < size; packet = next) {
        size_t step = HS_MIN(size - done, packet->size - packet->offset);
        if (hs_cursor_put(to, packet->bytes + packet->offset, step) != (long)step)
            return done > 0 ? (long)done : -EFAULT;
        done += step;
        next = packet->files.count > 0 ? NULL : packet->next;
        hs_packet_hand_files(packet, peek, ret_files);
        if (peek)
            continue;
        packet->offset += step;
        queue->size -= step;
        if (packet->offset == packet->size)
            hs_queue_drop_first(queue);
    }
    return (long)done;
}

size_t hs_queue_charge(const hs_queue *queue) {
    return queue->size + queue->count * PACKET_OVERHEAD_BYTES;
}
