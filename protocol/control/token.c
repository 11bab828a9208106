/* SPDX-License-Identifier: Apache-2.0 */
/* Checks a token's label. */
#include "protocol/control/token.h"

#include <ctype.h>
#include <string.h>

int hs_token_check_label(const char *label, hs_error *err) {
    size_t length = 0;
    while (label[length] && (isalnum((unsigned char)label[length]) || strchr(" ._-", label[length])))
        length++;
    if (length > 0 && length <= HS_TOKEN_LABEL_LENGTH_MAX && !label[length])
        return 0;
    return hs_error_say(err, -EINVAL, "a token's label is 1 to %d letters, digits, spaces and ._-",
                        HS_TOKEN_LABEL_LENGTH_MAX);
}
