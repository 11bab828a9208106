// SPDX-License-Identifier: Apache-2.0

// Two buyers check the stock and then take from it. An argument makes them hold a lock meanwhile.
package main

import (
	"os"
	"sync"
	"sync/atomic"

	"github.com/antithesishq/antithesis-sdk-go/assert"
	"github.com/antithesishq/antithesis-sdk-go/lifecycle"
)

func main() {
	var stock atomic.Int64
	var lock sync.Mutex
	var buyers sync.WaitGroup
	stock.Store(1)
	lifecycle.SetupComplete(nil)
	for i := 0; i < 2; i++ {
		buyers.Add(1)
		go func() {
			defer buyers.Done()
			if len(os.Args) > 1 {
				lock.Lock()
				defer lock.Unlock()
			}
			if stock.Load() > 0 {
				lifecycle.SendEvent("sale", map[string]any{"count": 1})
				stock.Add(-1)
			}
		}()
	}
	buyers.Wait()
	assert.Sometimes(stock.Load() == 0, "it sells out", nil)
	assert.Sometimes(stock.Load() == 1, "nobody buys", nil)
	assert.AlwaysGreaterThanOrEqualTo(stock.Load(), 0, "the stock is never negative", nil)
}
