package main

import (
	"bufio"
	"fmt"
	"net"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/seedfall/seedfall/sim"
)

// serve is a register in memory. With "stale", a read returns the value before the last.
func serve(args []string) {
	var mu sync.Mutex
	var value, previous string
	handle := func(conn net.Conn) {
		defer func() { _ = conn.Close() }()
		line, _ := bufio.NewReader(conn).ReadString('\n') // An empty line is a read.
		mu.Lock()
		defer mu.Unlock()
		if next, ok := strings.CutPrefix(strings.TrimSpace(line), "put "); ok {
			value, previous = next, value
		}
		answer := value
		if len(args) > 0 {
			answer = previous
		}
		_, _ = fmt.Fprintln(conn, answer)
	}
	for listener := must(sim.Listen("tcp", ":1")); ; {
		go handle(must(listener.Accept()))
	}
}

func call(host, request string) (string, error) {
	const patience = 500 * time.Millisecond
	conn, err := net.DialTimeout("tcp", host+":1", patience)
	if err != nil {
		return "", err
	}
	defer func() { _ = conn.Close() }()
	must(0, conn.SetDeadline(time.Now().Add(patience)))
	_, _ = fmt.Fprintln(conn, request) // The read fails too.
	line, err := bufio.NewReader(conn).ReadString('\n')
	return strings.TrimSpace(line), err
}

var register = sim.Model[string, string, string]{
	Step: func(state, f, argument string, result *string) (string, bool) {
		if f == "put" {
			return argument, true
		}
		return state, result == nil || *result == state
	},
}

// clients records a history, and with "own" checks it too.
func clients(args []string) {
	for i := range 20 {
		f, argument := "get", ""
		if sim.Chance(0.5) {
			f, argument = "put", fmt.Sprintf("%d-%d", sim.Client(), i)
		}
		op := sim.Invoke(f, "x", argument)
		if result, err := call("db", f+" "+argument); err != nil {
			op.Info()
		} else {
			op.OK(result)
		}
		time.Sleep(sim.Choose(time.Microsecond, 100*time.Millisecond))
	}
	if len(args) > 0 {
		register.Check()
	}
}

// setupInCheck completes the setup while its model is being asked.
func setupInCheck([]string) {
	sim.Invoke("get", "x", "").OK("")
	sim.Model[string, string, string]{
		Step: func(state, _, _ string, _ *string) (string, bool) {
			sim.SetupComplete()
			return state, true
		},
	}.Check()
}

// skew records two transactions that each miss the other's append.
func skew([]string) {
	a, b := sim.Txn{sim.Read("x"), sim.Append("y", 1)}, sim.Txn{sim.Read("y"), sim.Append("x", 1)}
	first, second := a.Invoke(), b.Invoke()
	a[0].Value, b[0].Value = []int{}, []int{}
	first.OK(a)
	second.OK(b)
	sim.Txn{sim.Append("x", 2)}.Invoke().Fail()
	c := sim.Txn{sim.Read("x"), sim.Read("y")}
	last := c.Invoke()
	c[0].Value, c[1].Value = []int{1}, []int{1}
	last.OK(c)
}

// valueless records the operations that its arguments name, and forgets their values.
func valueless(args []string) {
	for _, f := range args {
		sim.Invoke(f, "x", nil).OK(nil)
	}
}

// fractured records a transaction that reads one key from each of two that write both.
func fractured([]string) {
	a, b := sim.Txn{sim.Write("x", 1), sim.Write("y", 1)}, sim.Txn{sim.Write("x", 2), sim.Write("y", 2)}
	c := sim.Txn{sim.Read("x"), sim.Read("y")}
	first, second, third := a.Invoke(), b.Invoke(), c.Invoke()
	c[0].Value, c[1].Value = 1, 2
	first.OK(a)
	second.OK(b)
	third.OK(c)
}

// binary records a correct history, in which strings differ only in bytes that are not UTF-8.
func binary(args []string) {
	texts := []string{"\xff", "\xfe", "\ufffd", `\udcff`, "\\\xff", "\uffffff\xff", "\U000f0000ff\xff", "\xed\xb3\xbf", "\U0001f480\x80"}
	type inner struct{ Text string }
	type nested struct {
		inner
		List  []any
		Map   map[string]*string
		Array [1]string
		Bytes []byte
	}
	nest := func(s string) nested {
		return nested{inner{s}, []any{s, nil}, map[string]*string{s: &s, "\x80": nil}, [1]string{s}, []byte(s)}
	}
	switch args[0] {
	case "kv":
		for _, s := range texts {
			sim.Invoke("put", s, s).OK(nil)
		}
		for _, s := range texts {
			sim.Invoke("get", s, nil).OK(s)
		}
		for _, part := range []string{"\xff\xe2", "\x82", "\xac\xfe"} {
			sim.Invoke("append", "joined", part).OK(nil)
		}
		sim.Invoke("get", "joined", nil).OK("\xff€\xfe")
	case "list-append":
		for i, s := range texts {
			txn := sim.Txn{sim.Read(s), sim.Append(s, s), sim.Append("all", s), sim.Read("all")}
			op := txn.Invoke()
			txn[0].Value, txn[3].Value = []string{}, texts[:i+1]
			op.OK(txn)
		}
	case "own":
		for _, s := range texts {
			argument := nest(s)
			sim.Invoke("echo", "", argument).OK(s)
			sim.Assert(reflect.DeepEqual(argument, nest(s)), "the argument is left alone")
		}
		sim.Model[int, nested, string]{Step: func(i int, _ string, argument nested, result *string) (int, bool) {
			return i + 1, *result == texts[i] && reflect.DeepEqual(argument, nest(texts[i]))
		}}.Check()
	}
}
