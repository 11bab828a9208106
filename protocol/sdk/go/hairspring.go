// SPDX-License-Identifier: Apache-2.0

// Package hairspring has assertions and choices for a program that Hairspring tests.
//
//	var solvent = hairspring.Always("solvent", "the account is never overdrawn")
//
//	func main() {
//		defer hairspring.Report()
//		...
//		solvent.Check(balance >= 0, balance)
//	}
//
// Make assertions in package variables, so that one that is never reached can be reported.
// Outside Hairspring nothing here has any effect. Everything is safe for concurrent use.
package hairspring

import (
	"os"
	"sync"
	"sync/atomic"
)

// A Condition is an assertion about a value.
type Condition struct{ site *site }

// A Point is an assertion about reaching a place in the code.
type Point struct {
	site *site
	ok   bool
}

// These five must not be inlined: in a package variable's initializer, that loses the caller's line.

// Always declares a condition that fails the trial if false, and should be reached in some trial.
//
//go:noinline
func Always(id, msg string) Condition {
	return Condition{declare(property{"always", id, msg})}
}

// AlwaysOrUnreachable declares a condition that fails the trial if false, and need not be reached.
//
//go:noinline
func AlwaysOrUnreachable(id, msg string) Condition {
	return Condition{declare(property{"always_or_unreachable", id, msg})}
}

// Sometimes declares a condition that should be true at least once in some trial.
//
//go:noinline
func Sometimes(id, msg string) Condition {
	return Condition{declare(property{"sometimes", id, msg})}
}

// Reachable declares a point that should be reached in some trial.
//
//go:noinline
func Reachable(id, msg string) Point {
	return Point{declare(property{"reachable", id, msg}), true}
}

// Unreachable declares a point that fails the trial if reached.
//
//go:noinline
func Unreachable(id, msg string) Point {
	return Point{declare(property{"unreachable", id, msg}), false}
}

// Check evaluates the condition. Up to four values are shown with a failure.
func (c Condition) Check(ok bool, values ...int64) {
	if c.site != nil {
		c.site.evaluate(ok, values)
	}
}

// Hit says that the point was reached. Up to four values are shown with a failure.
func (p Point) Hit(values ...int64) {
	if p.site != nil {
		p.site.evaluate(p.ok, values)
	}
}

// Work counts units of useful work.
func Work(count uint64) {
	if send != nil {
		unsentWork.Add(count)
	}
}

// Report sends the counts so far. Go has no exit hook, so call it or use Main.
// No verdict depends on it.
func Report() {
	sites.Range(func(_, value any) bool {
		value.(*site).report(false)
		value.(*site).report(true)
		return true
	})
	if count := unsentWork.Swap(0); count > 0 {
		send(begin("work").number("ops", count))
	}
}

// Main runs the program, reports, and exits with the status that it returned.
func Main(program func() int) {
	status := program()
	Report()
	os.Exit(status)
}

// Event adds a step to a failure's trace. Data is nil, or anything that encoding/json takes.
func Event(name string, data any) {
	if send != nil {
		send(begin("event").text("name", name, idBytes).json("data", data))
	}
}

// A Stage says how far an operation has got.
type Stage string

// An operation is invoked, and later completes in one of three ways.
const (
	Invoke Stage = "invoke" // it is about to start
	OK     Stage = "ok"     // it took effect
	Fail   Stage = "fail"   // it had no effect
	Info   Stage = "info"   // its outcome is unknown
)

// Operation records a client's operation. Key and value are like an Event's data.
func Operation(process uint64, stage Stage, function string, key, value any) {
	if send != nil {
		l := begin("op").number("process", process).text("type", string(stage), idBytes)
		send(l.text("f", function, idBytes).json("key", key).json("value", value))
	}
}

// Ready says that set-up is over.
func Ready() {
	if send != nil {
		send(begin("ready"))
	}
}

var (
	sites      sync.Map // from property to *site
	unsentWork atomic.Uint64
)

type property struct{ kind, id, msg string }

// A tally has no lock, which would order goroutines that the program leaves unordered.
type tally struct {
	seen   atomic.Bool
	unsent atomic.Uint64
}

type site struct {
	property
	trues, falses tally
}

// declare returns nil outside Hairspring.
func declare(p property) *site {
	if send == nil {
		return nil
	}
	known, ok := sites.Load(p)
	if !ok {
		send(begin("declare").property(p).source(p.msg))
		known, _ = sites.LoadOrStore(p, &site{property: p})
	}
	return known.(*site)
}

func (s *site) tally(ok bool) *tally {
	if ok {
		return &s.trues
	}
	return &s.falses
}

func (s *site) evaluate(ok bool, values []int64) {
	t := s.tally(ok)
	if t.seen.Load() {
		t.unsent.Add(1)
		return
	}
	send(begin("assert").property(s.property).result(ok).source(s.msg).values(values))
	// Only now, or another goroutine could fail unheard and exit while this one is preempted.
	t.seen.Store(true)
}

func (s *site) report(ok bool) {
	switch count := s.tally(ok).unsent.Swap(0); {
	case count == 1:
		send(begin("assert").property(s.property).result(ok))
	case count > 1:
		send(begin("assert").property(s.property).result(ok).number("count", count))
	}
}
