// SPDX-License-Identifier: Apache-2.0

// Checks histories with Porcupine, to compare its verdicts and its speed with ours.
//
//	peer [-explain] MODEL FILE...
//
// It reads Jepsen's log lines, and EDN lines whose fields come in the order of the kv files.
package main

import (
	"flag"
	"fmt"
	"hash/fnv"
	"math"
	"os"
	"sort"
	"strings"

	"github.com/anishathalye/porcupine"
)

type event struct{ process, kind, f, key, value string }

type call struct {
	f, key, argument, result string
	arguments, results       []string // the words of each
	seen                     bool
}

// A step gives the next state, and whether the call can happen. Every state starts as "".
type step func(state string, c *call) (bool, string)

func orNil(state string) string {
	if state == "" {
		return "nil"
	}
	return state
}

func register(state string, c *call) (bool, string) {
	switch c.f {
	case "write":
		return true, c.argument
	case "cas":
		if orNil(state) == c.arguments[0] {
			return true, c.arguments[1]
		}
		return !c.seen, state
	}
	return !c.seen || c.result == orNil(state), state
}

func multiRegister(state string, c *call) (bool, string) {
	cells := strings.Split(state+",,", ",")[:3]
	words := c.arguments
	if c.seen {
		words = c.results
	}
	for ; len(words) > 0; words = words[3:] {
		cell := &cells[words[1][0]-'0']
		if words[0] == ":write" {
			*cell = words[2]
		} else if c.seen && orNil(*cell) != words[2] {
			return false, state
		}
	}
	return true, strings.Join(cells, ",")
}

func kv(state string, c *call) (bool, string) {
	switch c.f {
	case "put":
		return true, c.argument
	case "append":
		return true, state + c.argument
	}
	return !c.seen || c.result == state, state
}

func sorted(words []string) string {
	words = append([]string(nil), words...)
	sort.Strings(words)
	return strings.Join(words, " ")
}

func set(state string, c *call) (bool, string) {
	if c.f == "read" {
		return !c.seen || sorted(c.results) == state, state
	}
	var others []string
	present := false
	for _, element := range strings.Fields(state) {
		if element == c.argument {
			present = true
		} else {
			others = append(others, element)
		}
	}
	answer := fmt.Sprint(present != (c.f == "add"))
	if c.f == "add" || (c.f == "contains" && present) {
		others = append(others, c.argument)
	}
	return !c.seen || c.result == c.argument || c.result == answer, sorted(others)
}

func queue(state string, c *call) (bool, string) {
	if c.f == "enqueue" {
		return true, state + c.argument + " "
	}
	head, rest, _ := strings.Cut(state, " ")
	return !c.seen || c.result == orNil(head), rest
}

func mutex(state string, c *call) (bool, string) {
	before, after := "", "held"
	if c.f == "release" {
		before, after = after, before
	}
	if state != before {
		return !c.seen, state
	}
	return true, after
}

var steps = map[string]step{
	"register": register, "cas-register": register, "multi-register": multiRegister,
	"kv": kv, "set": set, "queue": queue, "mutex": mutex,
}

func byKey(history []porcupine.Operation) (parts [][]porcupine.Operation) {
	numbers := map[string]int{}
	for _, operation := range history {
		key := operation.Input.(*call).key
		if _, known := numbers[key]; !known {
			numbers[key] = len(parts)
			parts = append(parts, nil)
		}
		parts[numbers[key]] = append(parts[numbers[key]], operation)
	}
	return parts
}

func modelOf(next step) porcupine.Model {
	return porcupine.Model{
		Partition: byKey,
		Init:      func() interface{} { return "" },
		Step: func(state, input, _ interface{}) (bool, interface{}) {
			possible, after := next(state.(string), input.(*call))
			if !possible || after == state.(string) {
				return possible, state
			}
			return true, after
		},
		Hash: func(state interface{}) uint64 {
			hash := fnv.New64a()
			hash.Write([]byte(state.(string)))
			return hash.Sum64()
		},
	}
}

func parse(line string) event {
	if _, logged, found := strings.Cut(line, " - "); found {
		words := strings.Fields(logged)
		return event{words[0], words[1][1:], words[2][1:], "", strings.Join(words[3:], " ")}
	}
	fields := strings.SplitN(line[:len(line)-1], ", :", 5)
	for i, field := range fields {
		_, value, _ := strings.Cut(field, " ")
		fields[i] = strings.Trim(value, `:"`)
	}
	return event{fields[0], fields[1], fields[2], fields[3], fields[4]}
}

func words(value string) []string {
	return strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(" []#{}", r) })
}

// Porcupine knows neither fail nor info: a failure is dropped, and what timed out ends after all the rest.
func read(text string) (history []porcupine.Operation) {
	var all []*porcupine.Operation
	open := map[string]*porcupine.Operation{}
	for position, line := range strings.Split(strings.TrimSpace(text), "\n") {
		e := parse(line)
		switch operation := open[e.process]; e.kind {
		case "invoke":
			input := &call{f: e.f, key: e.key, argument: e.value, arguments: words(e.value)}
			open[e.process] = &porcupine.Operation{Input: input, Call: int64(position), Return: math.MaxInt32}
			all = append(all, open[e.process])
		case "ok":
			c := operation.Input.(*call)
			c.result, c.seen, operation.Return = e.value, true, int64(position)
			if c.f == "txn" || c.f == "read" {
				c.results = words(e.value)
			}
		case "fail":
			operation.Input = nil
		}
	}
	for _, operation := range all {
		if c, kept := operation.Input.(*call); kept && (c.seen || c.f != "read") {
			history = append(history, *operation)
		}
	}
	return history
}

func isLinearizable(model porcupine.Model, history []porcupine.Operation, explain bool) bool {
	if !explain {
		return porcupine.CheckOperations(model, history)
	}
	result, _ := porcupine.CheckOperationsVerbose(model, history, 0)
	return result == porcupine.Ok
}

func main() {
	explain := flag.Bool("explain", false, "also find the partial orders that Porcupine draws")
	flag.Parse()
	model := modelOf(steps[flag.Arg(0)])
	for _, path := range flag.Args()[1:] {
		text, err := os.ReadFile(path)
		if err != nil {
			panic(err)
		}
		if isLinearizable(model, read(string(text)), *explain) {
			fmt.Println("valid")
		} else {
			fmt.Println("invalid")
		}
	}
}
