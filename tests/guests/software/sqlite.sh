#!/bin/sh
# SPDX-License-Identifier: Apache-2.0
# Two processes add to one row, with a rollback journal and then with a write-ahead log.
set -eu
cd "$(mktemp -d -p .)"

add_five() {
    yes 'update t set n = n + 1;' | head -5 | sqlite3 -bail -cmd '.timeout 60000' "$1"
}

for mode in delete wal; do
    sqlite3 $mode "pragma journal_mode = $mode; create table t(n); insert into t values (0)"
    add_five $mode &
    add_five $mode
    wait $!
    found=$(sqlite3 $mode 'select n, integrity_check from t, pragma_integrity_check')
    echo "$found"
    [ "$found" = '10|ok' ]
done
