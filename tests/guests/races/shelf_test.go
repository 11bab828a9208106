// SPDX-License-Identifier: Apache-2.0

// A flag is raised before the pointer that it vouches for is set.
package shelf

import (
	"sync"
	"sync/atomic"
	"testing"
)

type shelf[T any] struct {
	full  int32
	first *T
}

func (s *shelf[T]) peek() T {
	return *s.first // CRASH
}

func (s *shelf[T]) fill() {
	atomic.StoreInt32(&s.full, 1)
	s.first = new(T) // BUG
}

func TestPeek(t *testing.T) {
	var s shelf[int]
	var both sync.WaitGroup
	both.Add(2)
	go func() {
		s.fill()
		both.Done()
	}()
	go func() {
		if atomic.LoadInt32(&s.full) == 1 {
			t.Log(s.peek())
		}
		both.Done()
	}()
	both.Wait()
}
