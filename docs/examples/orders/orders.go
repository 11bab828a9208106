// SPDX-License-Identifier: Apache-2.0

// A client sends orders in batches, and again if the reply is lost. The shop skips a repeat of its
// latest order, which is enough only for a batch of one. With the argument "fixed" it skips all
// earlier ones.
package main

import (
	"os"

	"hairspring"
)

const orders = 6

var (
	repeat = hairspring.Sometimes("repeat", "a repeated order is skipped")
	once   = hairspring.Always("once", "each order is shipped once")
)

type shop struct {
	fixed           bool
	latest, shipped int64
}

func (s *shop) receive(first, last int64) {
	for order := first; order <= last; order++ {
		isRepeat := order == s.latest || s.fixed && order < s.latest
		repeat.Check(isRepeat)
		if isRepeat {
			continue
		}
		s.latest = order
		s.shipped++
		once.Check(s.shipped == order, order, s.shipped)
	}
}

func main() {
	defer hairspring.Report()
	s := shop{fixed: len(os.Args) > 1 && os.Args[1] == "fixed"}
	for first := int64(1); first <= orders; {
		last := first + int64(hairspring.Choose(3))
		s.receive(first, last)
		if hairspring.Buggify("reply lost") {
			s.receive(first, last)
		}
		first = last + 1
	}
}
