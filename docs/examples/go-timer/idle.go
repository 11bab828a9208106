// SPDX-License-Identifier: Apache-2.0

// One timer serves every request: it is stopped, drained and set again for each.
package main

import (
	"fmt"
	"os"
	"time"
)

const requests = 5

func restart(timer *time.Timer, limit time.Duration) {
	if !timer.Stop() {
		select {
		case <-timer.C:
		default:
		}
	}
	timer.Reset(limit)
}

func serve(questions <-chan int, answers chan<- int) {
	for question := range questions {
		answers <- question * question
	}
}

func main() {
	questions, answers := make(chan int), make(chan int)
	go serve(questions, answers)

	timer := time.NewTimer(time.Hour)
	for i := 0; i < requests; i++ {
		// Handing a request over should be quick, so say when it is not.
		restart(timer, time.Millisecond)
		select {
		case questions <- i:
		case <-timer.C:
			fmt.Println("the server is busy")
			questions <- i
		}

		restart(timer, time.Hour)
		select {
		case <-answers:
		case <-timer.C:
			fmt.Println("HAIRSPRING_VIOLATION: a timer that was set for an hour fired at once")
			os.Exit(1)
		}
	}
}
