// Package dap serves a debugger to an editor, by the Debug Adapter Protocol.
package dap

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strings"

	"github.com/google/go-dap"

	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/debugger"
)

// Loopback returns the address that [ADDRESS:]PORT names. It refuses one that another machine could reach.
func Loopback(spec string) (netip.AddrPort, error) {
	full := strings.TrimPrefix(spec, "localhost:")
	if !strings.Contains(full, ":") {
		full = "127.0.0.1:" + full
	}
	address, err := netip.ParseAddrPort(full)
	if err != nil || !address.Addr().IsLoopback() {
		return address, fmt.Errorf("%s is not a port, or a loopback address with a port such as 127.0.0.1:4711", text.Quote(spec))
	}
	return address, nil
}

// Listen waits for one editor, and serves it.
func Listen(d *debugger.Debugger, headline, spec string, log io.Writer) error {
	address, err := Loopback(spec)
	if err != nil {
		return err
	}
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(address))
	if err != nil {
		return status.Badf("--listen: %w", err)
	}
	_, _ = fmt.Fprintf(log, "DAP server listening at: %s\n", listener.Addr()) // It serves all the same.
	conn, err := listener.Accept()
	if err = errors.Join(err, listener.Close()); err != nil {
		return err
	}
	defer func() { _ = conn.Close() }() // The editor has gone.
	return Serve(d, headline, conn, conn)
}

// server answers one request at a time.
type server struct {
	*debugger.Debugger
	headline string
	out      io.Writer
	// err is the first error of out.
	err error
	seq int
	// firstLine is the editor's number for line 1.
	firstLine int

	threads threads
	handles handles
	points  points
}

// Serve serves an editor until it disconnects. headline says how the run ends.
func Serve(d *debugger.Debugger, headline string, in io.Reader, out io.Writer) error {
	s := &server{Debugger: d, headline: headline, out: out, firstLine: 1}
	for requests := bufio.NewReader(in); s.err == nil; {
		content, err := dap.ReadBaseMessage(requests)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return status.Badf("the editor does not speak the Debug Adapter Protocol: %w", err)
		}
		if done, err := s.receive(content); done || err != nil {
			return errors.Join(err, s.err)
		}
	}
	return s.err
}

func (s *server) send(message dap.Message) {
	if s.err == nil {
		s.err = dap.WriteProtocolMessage(s.out, message)
	}
}

func (s *server) header(kind string) dap.ProtocolMessage {
	s.seq++
	return dap.ProtocolMessage{Seq: s.seq, Type: kind}
}

func (s *server) event(name string) dap.Event {
	return dap.Event{ProtocolMessage: s.header("event"), Event: name}
}

func (s *server) say(message string) {
	s.send(&dap.OutputEvent{Event: s.event("output"), Body: dap.OutputEventBody{Category: "console", Output: text.Lines(message) + "\n"}})
}

// respond sends a response, or an error in its place.
func (s *server) respond(to *dap.Request, response dap.ResponseMessage, err error) {
	head := dap.Response{ProtocolMessage: s.header("response"), RequestSeq: to.Seq, Command: to.Command, Success: err == nil}
	if err != nil {
		head.Message = text.Line(err.Error())
		response = &dap.ErrorResponse{Body: dap.ErrorResponseBody{Error: &dap.ErrorMessage{Id: 1, Format: "{why}", Variables: map[string]string{"why": head.Message}}}}
	}
	*response.GetResponse() = head
	s.send(response)
}
