/* SPDX-License-Identifier: Apache-2.0 */
/* What the engine says of the parts that it does not have. */
#include "backends/process/native/files/file.h"
#include "backends/process/native/io/network.h"
#include "backends/process/native/kernel/ending.h"

__attribute__((weak)) long hs_fifo_open(hs_call *call, uint64_t inode, int flags, hs_file **ret) {
    return hs_unsupported("named pipes");
}

__attribute__((weak)) void hs_network_report(json_object *detail) {
}
