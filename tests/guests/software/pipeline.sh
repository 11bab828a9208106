#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# The ways in which shell scripts start, feed, lock out and stop other processes.
set -euo pipefail
cd "$(mktemp -d -p .)"

expect() {
    echo "$1: $2"
    [[ $2 == "$3" ]]
}

expect xargs "$(seq 8 | xargs -P4 -n1 echo | sort -n | paste -sd+)" 1+2+3+4+5+6+7+8
expect substitution "$(comm -12 <(seq 3) <(seq 3 5))" 3

echo 0 >count
for _ in 1 2 3; do
    (flock 9 && n=$(<count) && echo $((n + 1)) >count) 9>lock &
done
wait
expect flock "$(<count)" 3

mkfifo fifo
echo through >fifo &
expect fifo "$(awk '{print $1}' fifo)" through

expect timeout "$(timeout 0.2 sleep 60 || echo $?)" 124
expect trap "$(trap 'echo caught' USR1 && kill -USR1 $BASHPID && :)" caught

mkdir -p from/deep to
echo packed >from/deep/file
tar -C from -cz . | tar -C to -xz
cp -a to copy
expect tar "$(find copy -type f -exec sed s/^/un/ {} +)" unpacked
expect perl "$(perl -e 'if (fork) { wait; print $? >> 8 } else { exit 7 }')" 7
