// SPDX-License-Identifier: Apache-2.0

package hairspring

import (
	"hash/fnv"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
)

// Choose returns a number from 0 to n-1, which the search steers. Make 0 the plainest case:
// it is the default, and shrinking moves towards it.
func Choose(n int) int {
	return Named("choose").Choose(n)
}

// Buggify says whether to inject this fault now. The default is false.
func Buggify(id string) bool {
	return Named(id).Buggify()
}

// A Choice is a request in full: Named("redeliver").Key(order).Permille(100).Buggify().
type Choice struct {
	id, msg       string
	key, permille int64 // negative if left out
}

// Named starts a request. The id names it in reports.
func Named(id string) Choice {
	return Choice{id: id, key: -1, permille: -1}
}

// Key keeps the choice with its subject, such as a message, when shrinking removes earlier ones.
func (c Choice) Key(key int64) Choice {
	c.key = key
	return c
}

// Message says what a reply other than the default means.
func (c Choice) Message(msg string) Choice {
	c.msg = msg
	return c
}

// Permille says how often a fault happens in a trial that enables it, from 0 to 1000.
func (c Choice) Permille(permille int) Choice {
	c.permille = int64(permille)
	return c
}

// Choose is like the function of that name.
func (c Choice) Choose(n int) int {
	switch {
	case send == nil || n < 2:
		return 0
	case choicesPath != "":
		return c.ask(begin("choose").text("id", c.id, idBytes).number("n", uint64(n)), n)
	case seedErr == nil:
		return int(draw(c.seed()) % uint64(n))
	}
	return 0
}

// Buggify is like the function of that name.
func (c Choice) Buggify() bool {
	switch {
	case send == nil:
		return false
	case choicesPath != "":
		request := begin("buggify").text("id", c.id, idBytes)
		if c.permille >= 0 {
			request = request.number("permille", uint64(c.permille))
		}
		return c.ask(request, 2) == 1
	case seedErr == nil:
		if c.permille < 0 {
			c.permille = permilleDefault
		}
		return int64(draw(c.seed())%1000) < c.permille && mix(c.seed())%2 == 1
	}
	return false
}

const (
	permilleDefault = 250
	replyBytes      = 32
)

var (
	choicesPath   = os.Getenv("HAIRSPRING_CHOICES")
	seed, seedErr = strconv.ParseUint(os.Getenv("HAIRSPRING_SEED"), 10, 64)
	draws         atomic.Uint64
)

// ask finishes a request and sends it. Any reply but a number below n gives 0.
func (c Choice) ask(request line, n int) int {
	if c.key >= 0 {
		request = request.number("key", uint64(c.key))
	}
	fd, err := syscall.Open(choicesPath, os.O_RDWR|syscall.O_CLOEXEC, 0)
	if err != nil {
		return 0
	}
	defer syscall.Close(fd)
	if _, err := syscall.Write(fd, request.text("msg", c.msg, messageBytes).end()); err != nil {
		return 0
	}
	reply := make([]byte, replyBytes)
	length, err := syscall.Read(fd, reply)
	if err != nil {
		return 0
	}
	number, err := strconv.Atoi(strings.TrimSpace(string(reply[:length])))
	if err != nil || number < 0 || number >= n {
		return 0
	}
	return number
}

func (c Choice) seed() uint64 {
	hash := fnv.New64a()
	hash.Write(cut(c.id, idBytes))
	return seed ^ hash.Sum64()
}

func draw(siteSeed uint64) uint64 {
	return mix((siteSeed ^ uint64(os.Getpid())<<32) + draws.Add(1)*0x9e3779b97f4a7c15)
}

func mix(z uint64) uint64 {
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}
