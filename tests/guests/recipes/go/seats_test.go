// SPDX-License-Identifier: Apache-2.0

// Two buyers each see that a seat is free, and then take it.
package seats

import (
	"sync"
	"sync/atomic"
	"testing"
)

func TestLastSeat(t *testing.T) {
	var seats atomic.Int32
	var buyers sync.WaitGroup
	seats.Store(1)
	for i := 0; i < 2; i++ {
		buyers.Add(1)
		go func() {
			defer buyers.Done()
			if seats.Load() > 0 {
				seats.Add(-1)
			}
		}()
	}
	buyers.Wait()
	if seats.Load() < 0 {
		t.Fatal("oversold")
	}
}
