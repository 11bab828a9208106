// SPDX-License-Identifier: Apache-2.0

package hairspring

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"syscall"
	"unicode/utf8"
)

const (
	idBytes       = 256
	messageBytes  = 512
	fileBytes     = 256
	functionBytes = 128
	valuesMax     = 4
)

// A line is an event of protocol version 2 that still lacks its closing brace.
type line []byte

// send writes a line to the channel. It is nil outside Hairspring.
var send = connect()

// connect avoids os.File, which takes a lock around each write.
func connect() func(line) {
	path := os.Getenv("HAIRSPRING_CHANNEL")
	if path == "" || os.Getenv("HAIRSPRING_EVENTS") == "off" {
		return nil
	}
	fd, err := syscall.Open(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE|syscall.O_CLOEXEC, 0o666)
	if err != nil {
		return nil
	}
	return func(l line) { _, _ = syscall.Write(fd, l.end()) }
}

// cut returns as much of the text as fits in limit bytes, as valid UTF-8.
func cut(text string, limit int) []byte {
	var clean []byte
	for _, r := range text {
		if len(clean)+utf8.RuneLen(r) > limit {
			break
		}
		clean = utf8.AppendRune(clean, r)
	}
	return clean
}

func begin(kind string) line {
	return line(`HAIRSPRING_EVENT {"v":2,"kind":"` + kind + `"`)
}

func (l line) end() []byte {
	return append(l, "}\n"...)
}

func (l line) name(name string) line {
	if l[len(l)-1] != '{' {
		l = append(l, ',')
	}
	return append(l, `"`+name+`":`...)
}

func (l line) number(name string, number uint64) line {
	return strconv.AppendUint(l.name(name), number, 10)
}

// text leaves out what is empty.
func (l line) text(name, text string, limit int) line {
	if text == "" {
		return l
	}
	l = append(l.name(name), '"')
	for _, b := range cut(text, limit) {
		switch {
		case b == '"' || b == '\\':
			l = append(l, '\\', b)
		case b < ' ':
			l = fmt.Appendf(l, `\u%04x`, b)
		default:
			l = append(l, b)
		}
	}
	return append(l, '"')
}

// json leaves out nil, and gives what cannot be encoded as text.
func (l line) json(name string, value any) line {
	if value == nil {
		return l
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return l.text(name, err.Error(), messageBytes)
	}
	return append(l.name(name), bytes.TrimSpace(encoded.Bytes())...)
}

func (l line) property(p property) line {
	return l.text("id", p.id, idBytes).text("type", p.kind, idBytes)
}

func (l line) result(ok bool) line {
	return strconv.AppendBool(l.name("ok"), ok)
}

// source adds the message and the user's place, which is above its caller and an exported function.
func (l line) source(msg string) line {
	const ourFrames = 4 // runtime.Callers counts itself
	l = l.text("msg", msg, messageBytes)
	callers := make([]uintptr, 1)
	if runtime.Callers(ourFrames, callers) == 0 {
		return l
	}
	frame, _ := runtime.CallersFrames(callers).Next()
	l = append(l.name("loc"), '{')
	l = l.text("file", frame.File, fileBytes).number("line", uint64(frame.Line))
	return append(l.text("func", frame.Function, functionBytes), '}')
}

func (l line) values(values []int64) line {
	if len(values) == 0 {
		return l
	}
	l = append(l.name("vals"), '[')
	for i := 0; i < len(values) && i < valuesMax; i++ {
		l = append(strconv.AppendInt(l, values[i], 10), ',')
	}
	return append(l[:len(l)-1], ']')
}
