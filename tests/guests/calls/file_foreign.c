/* SPDX-License-Identifier: Apache-2.0 */
/* Hard links to the files that are named as arguments, which belong to another user. */
#include "check.h"

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++)
        if (show_result(argv[i], link(argv[i], "another-name")) == 0)
            CHECK(unlink("another-name") == 0);
    return passed();
}
