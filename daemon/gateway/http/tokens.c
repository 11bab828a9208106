/* SPDX-License-Identifier: Apache-2.0 */
/* The tokens that the gateway accepts. It holds only their hashes. */
#include <sodium.h>

#include "daemon/gateway/http/internal.h"
#include "protocol/base/containers.h"
#include "protocol/base/text.h"

typedef struct hs_token {
    uint8_t hash[crypto_hash_sha256_BYTES];
    hs_caller caller;
} hs_token;

static void add_all(hs_tokens *tokens, json_object *rows) {
    HS_VALUE_FOREACH(row, rows) {
        hs_token token = {.caller.role = hs_role_find(hs_get_text(row, "role", ""))};
        const char *hex = hs_get_text(row, "hash", "");
        hs_text_copy(token.caller.label, sizeof token.caller.label, hs_get_text(row, "label", ""));
        if (sodium_hex2bin(token.hash, sizeof token.hash, hex, strlen(hex), NULL, NULL, NULL) == 0)
            arrput(tokens->known, token);
        tokens->ever_had_any = true;
    }
}

void hs_tokens_load(hs_tokens *tokens, json_object *configured, json_object *stored) {
    HS_CLEAR(tokens->known);
    add_all(tokens, configured);
    add_all(tokens, stored);
}

bool hs_tokens_match(const hs_tokens *tokens, const char *text, hs_caller *ret, hs_client_key *ret_key) {
    uint8_t hash[crypto_hash_sha256_BYTES];
    (void)crypto_hash_sha256(hash, (const uint8_t *)text, strlen(text));
    const hs_token *found = NULL;
    HS_FOREACH(token, tokens->known)
        found = sodium_memcmp(hash, token->hash, sizeof hash) == 0 ? token : found;
    if (!found)
        return false;
    *ret = found->caller;
    memcpy(ret_key, hash, sizeof *ret_key);
    return true;
}
