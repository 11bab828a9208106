/* SPDX-License-Identifier: Apache-2.0 */
/* Where a program under the native engine finds the devices of docs/events.md. */
#pragma once

#define HS_GUEST_CHANNEL "/dev/hairspring/channel"
#define HS_GUEST_CHOICES "/dev/hairspring/choices"
#define HS_GUEST_ANTITHESIS_FOLDER "/dev/antithesis"
#define HS_GUEST_ANTITHESIS_FILE HS_GUEST_ANTITHESIS_FOLDER "/sdk.jsonl"
