#!/bin/sh
# SPDX-License-Identifier: Apache-2.0
# embed.sh SYMBOL FOLDER FILE...: prints C for a table of the files, named by what follows /FOLDER/.
set -eu
symbol=$1 folder=$2
shift 2

echo '#include "daemon/gateway/assets.h"'
echo "const hs_asset ${symbol}[] = {"
for file; do
    echo "{\"${file##*/"$folder"/}\", \"\""
    od -An -v -to1 "$file" | sed 's/ /\\/g; s/.*/"&"/'
    echo ", $(wc -c <"$file")},"
done
echo '{0}};'
