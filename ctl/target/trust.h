/* SPDX-License-Identifier: Apache-2.0 */
/* Decides what a bundle is replayed on. A bundle is untrusted, and may name any command, path or
 * variable: all of that is shown, and applied only with consent. */
#pragma once

#include "ctl/session/session.h"
#include "protocol/bundle/bundle.h"

/* Sets *ret to a request, as in request.h. -EPERM if consent is needed and not given. */
int hs_trust_request(hs_session *session, const hs_bundle *bundle, json_object **ret, hs_error *err);
