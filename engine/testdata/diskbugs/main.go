// Command diskbugs is key-value stores, each with flaws that only some disk fault reveals, and a client to judge them.
//
//	diskbugs serve STORE [BUG]    with no bug, the store is the fixed version
//	diskbugs client SIZE          writes and reads values of SIZE bytes
//	diskbugs audit                asks the mirror whether it has healed
//	diskbugs files COUNT          makes, lists, reads and removes files, for benchmarks
//	diskbugs survey               after two seconds, lists the blocks of /data/f that are intact
//	diskbugs sleep                waits for that
package main

import (
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"time"
)

// store keeps a value for each of a few keys. One that was never put is empty. It may refuse, but never lie.
type store interface {
	put(key byte, value []byte) error
	get(key byte) ([]byte, error)
}

var stores = map[string]func() store{
	"files": openFiles, "slots": openSlots, "log": openLog, "mapped": openMapped, "mirror": openMirror,
}

var flaw string

func main() {
	switch os.Args[1] {
	case "serve":
		if len(os.Args) > 3 {
			flaw = os.Args[3]
		}
		check(os.Chdir("/root"))
		serve(stores[os.Args[2]]())
	case "client":
		client(must(strconv.Atoi(os.Args[2])))
	case "audit":
		audit()
	case "survey":
		survey()
	case "sleep":
		time.Sleep(3 * time.Second)
	case "files":
		manyFiles(must(strconv.Atoi(os.Args[2])))
	}
}

// The kinds of message.
const (
	doPut = iota
	doGet
	doAudit
	done
	refused
)

type message struct {
	kind, key byte
	value     []byte
}

func (m message) send(w io.Writer) error {
	_, err := w.Write(append(binary.BigEndian.AppendUint16([]byte{m.kind, m.key}, uint16(len(m.value))), m.value...))
	return err
}

func receive(r io.Reader) (message, error) {
	var header [4]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return message{}, err
	}
	m := message{header[0], header[1], make([]byte, binary.BigEndian.Uint16(header[2:]))}
	_, err := io.ReadFull(r, m.value)
	return m, err
}

func serve(s store) {
	listener := must(net.Listen("tcp", ":7000"))
	for {
		conn := must(listener.Accept())
		go func() {
			defer func() { _ = conn.Close() }()
			for {
				request, err := receive(conn)
				if err != nil || answer(s, request).send(conn) != nil {
					return
				}
			}
		}()
	}
}

func answer(s store, request message) message {
	var value []byte
	var err error
	switch request.kind {
	case doPut:
		err = s.put(request.key, request.value)
	case doGet:
		value, err = s.get(request.key)
	case doAudit:
		err = s.(*mirror).audit()
	}
	if err != nil {
		return message{kind: refused, value: []byte(err.Error())}
	}
	return message{kind: done, value: value}
}

func syncPath(name string) error {
	f, err := os.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	return f.Sync()
}

func fail(format string, args ...any) {
	fmt.Printf(format+"\n", args...)
	os.Exit(1)
}

func check(err error) {
	if err != nil {
		fail("%v", err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
