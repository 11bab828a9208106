#!/bin/sh
# SPDX-License-Identifier: Apache-2.0
# embed_page.sh FILE...: prints C for the .css files as one style, and the .js modules as one script.
set -eu

# text SYMBOL SUFFIX FILE...
text() {
    symbol=$1 suffix=$2
    shift 2
    echo "const char ${symbol}[] = \"\""
    for file; do
        [ "${file##*.}" != "$suffix" ] || sed '/^import /d' "$file"
    done | od -An -v -to1 | sed 's/ /\\/g; s/.*/"&"/'
    echo ';'
}

text hs_page_style css "$@"
text hs_page_script js "$@"
