#!/bin/sh
# SPDX-License-Identifier: Apache-2.0
# Two clients count on one server, which saves in a child process and is then started again.
set -eu
port=$1
cd "$(mktemp -d -p .)"

ask() { redis-cli -p "$port" "$@"; }
start() {
    redis-server --bind 127.0.0.1 --port "$port" --appendonly yes --logfile log &
    until [ "$(ask ping 2>&1)" = PONG ]; do sleep 0.1; done
}

start
ask -r 10 incr count >/dev/null &
other=$!
ask -r 10 incr count >/dev/null
wait "$other"
ask bgsave
until ask info persistence | grep -q rdb_bgsave_in_progress:0; do sleep 0.1; done
ask shutdown
wait

start
count=$(ask get count)
ask shutdown
wait
echo "count $count"
[ "$count" = 20 ]
