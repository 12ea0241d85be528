package sim

import (
	"bufio"
	"encoding/json"
	"os"
	"runtime"
	"sync"
	"time"
)

// simulable is whether this is a build for the simulator. As a constant, it lets other builds drop most of this package.
const simulable = runtime.GOARCH == "wasm"

// protocol is the version of request and reply. Package engine has the other end, in request.go.
const protocol = 1

// device is the channel to the engine, or nil. No fault strikes it.
var device = sync.OnceValue(func() *os.File {
	f, _ := os.OpenFile("/dev/seedfall", os.O_RDWR, 0) // Another wasm host has none.
	return f
})

// request is one line to the engine.
type request struct {
	Version int           `json:"version"`
	Do      string        `json:"do"`
	Name    string        `json:"name,omitempty"`
	Kind    string        `json:"kind,omitempty"`
	Where   string        `json:"where,omitempty"`
	Details string        `json:"details,omitempty"`
	Stack   string        `json:"stack,omitempty"`
	Holds   bool          `json:"holds,omitempty"`
	Score   float64       `json:"score,omitempty"`
	Number  int64         `json:"number,omitempty"`
	Within  time.Duration `json:"within,omitempty"`
	Groups  [][]string    `json:"groups,omitempty"`
	Event   *event        `json:"event,omitempty"`
}

// reply is one line from the engine.
type reply struct {
	Error  string   `json:"error"`
	Yes    bool     `json:"yes"`
	Never  bool     `json:"never"`
	Number int      `json:"number"`
	Names  []string `json:"names"`
	Step   *step    `json:"step"`
}

// tell sends a request that has no reply. A value that JSON cannot hold is the caller's bug.
func tell(r request) { send(r, json.Marshal) }

func send(r request, encode func(any) ([]byte, error)) {
	r.Version = protocol
	line, err := encode(struct {
		Request request `json:"seedfall"`
	}{r})
	if err == nil {
		_, err = device().Write(append(line, '\n'))
	}
	check(err)
}

var (
	// asking is held from sending a request until its reply is read, so that replies cannot be mixed up.
	asking  sync.Mutex
	replies = sync.OnceValue(func() *bufio.Reader { return bufio.NewReader(device()) })
)

func ask(r request) reply {
	asking.Lock()
	defer asking.Unlock()
	return exchange(r)
}

func exchange(r request) (answer reply) {
	tell(r)
	line, err := replies().ReadBytes('\n')
	check(err)
	check(json.Unmarshal(line, &answer))
	if answer.Error != "" {
		panic("sim: " + answer.Error)
	}
	return answer
}

func check(err error) {
	if err != nil {
		panic("sim: " + err.Error())
	}
}
