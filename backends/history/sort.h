/* SPDX-License-Identifier: Apache-2.0 */
/* A stable sort in linear time, since a history may hold millions of elements. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Sorts items by their upper 32 bits. spare has room for as many. */
void hs_sort_by_high_half(uint64_t *items, uint64_t *spare, size_t count);
