// SPDX-License-Identifier: Apache-2.0

// Requests share a pool of one connection, and may be cancelled. Each must get its own row or an error.
package main

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"sync"
)

func lookUp(db *sql.DB, user string) {
	ctx, cancel := context.WithCancel(context.Background())
	go cancel() // The client hangs up, sooner or later.

	var got string
	err := db.QueryRowContext(ctx, "SELECT ?", user).Scan(&got)
	if err == nil && got != user {
		fmt.Printf("HAIRSPRING_VIOLATION: the query for %s returned %s\n", user, got)
		os.Exit(1)
	}
}

func main() {
	sql.Register("echo", echoDriver{})
	db, err := sql.Open("echo", "")
	if err != nil {
		panic(err)
	}
	db.SetMaxOpenConns(1)

	var requests sync.WaitGroup
	for _, user := range []string{"alice", "carol", "david"} {
		requests.Add(1)
		go func(user string) {
			defer requests.Done()
			lookUp(db, user)
		}(user)
	}
	requests.Wait()
}
