// SPDX-License-Identifier: Apache-2.0

// CPU-bound work: sorts, and counts in a map.
package main

import (
	"fmt"
	"sort"
)

func main() {
	numbers, seen, state := make([]uint32, 1<<20), map[uint32]bool{}, uint32(1)
	for round := 0; round < 4; round++ {
		for i := range numbers {
			state = state*1664525 + 1013904223
			numbers[i] = 1 + state/4096
		}
		sort.Slice(numbers, func(a, b int) bool { return numbers[a] < numbers[b] })
		for _, number := range numbers {
			seen[number] = true
		}
	}
	fmt.Println(len(seen))
}
