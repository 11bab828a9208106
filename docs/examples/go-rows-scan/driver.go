// SPDX-License-Identifier: Apache-2.0

package main

import (
	"database/sql/driver"
	"errors"
	"io"
)

// echoDriver answers a query with its argument. Like the drivers of real databases, it reads every row of
// a connection into one buffer, which package driver allows.
type echoDriver struct{}

type connection struct{ buffer []byte }

type statement struct{ *connection }

type rows struct {
	*connection
	left []driver.Value
}

func (echoDriver) Open(string) (driver.Conn, error) { return &connection{}, nil }

func (c *connection) Prepare(string) (driver.Stmt, error) { return statement{c}, nil }
func (*connection) Begin() (driver.Tx, error)             { return nil, errors.New("read-only") }
func (*connection) Close() error                          { return nil }

func (statement) NumInput() int                              { return 1 }
func (statement) Exec([]driver.Value) (driver.Result, error) { return nil, errors.New("read-only") }

func (s statement) Query(args []driver.Value) (driver.Rows, error) {
	return &rows{s.connection, args}, nil
}

func (*rows) Columns() []string { return []string{"value"} }

func (r *rows) Next(row []driver.Value) error {
	if len(r.left) == 0 {
		return io.EOF
	}
	r.buffer = append(r.buffer[:0], r.left[0].(string)...)
	row[0], r.left = r.buffer, r.left[1:]
	return nil
}
