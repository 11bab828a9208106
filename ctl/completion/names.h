/* SPDX-License-Identifier: Apache-2.0 */
/* The names that a config file or a store holds. Whatever goes wrong, they are just not offered. */
#pragma once

#include "ctl/completion/offer.h"
#include "ctl/session/session.h"

void hs_offer_targets(hs_session *session, hs_offers *offers);
void hs_offer_runs(hs_session *session, hs_offers *offers);
void hs_offer_failures(hs_session *session, hs_offers *offers);
void hs_offer_hashes(hs_session *session, hs_offers *offers);
