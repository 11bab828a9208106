/* SPDX-License-Identifier: Apache-2.0 */
/* Beginning and healing a cluster's faults. */
#pragma once

#include "backends/process/native/cluster/episode.h"

/* Picks the victim and the rest. False if the limits or the cluster's state rule it out now. */
bool hs_episode_prepare(hs_episode *episode);

/* It has just been recorded. It ends by itself, or sooner by hs_episode_end. */
void hs_episode_begin(hs_episode *episode);
void hs_episode_end(hs_episode *episode);
