// Package worker speaks Bazel's persistent worker protocol, in JSON.
package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
)

// Request is Bazel's WorkRequest.
type Request struct {
	Arguments []string `json:"arguments"`
	Inputs    []Input  `json:"inputs"`
	// ID is 0 unless the worker is multiplex.
	ID     int  `json:"requestId"`
	Cancel bool `json:"cancel"`
	// SandboxDir, if set, is what the request's paths are relative to.
	SandboxDir string `json:"sandboxDir"`
}

// Input is a file that a request may read. Its Digest is opaque, and may be empty.
type Input struct {
	Path   string `json:"path"`
	Digest string `json:"digest"`
}

// Response is Bazel's WorkResponse.
type Response struct {
	ExitCode     int    `json:"exitCode"`
	Output       string `json:"output"`
	ID           int    `json:"requestId"`
	WasCancelled bool   `json:"wasCancelled,omitempty"`
}

// Handler does the work of a request. Its context ends if Bazel cancels the request.
type Handler func(context.Context, Request) (exitCode int, output string)

// Serve answers each request exactly once, on a goroutine of its own, until in ends and every one is answered.
func Serve(ctx context.Context, in io.Reader, out io.Writer, handle Handler) error {
	var (
		running  sync.WaitGroup
		mu       sync.Mutex
		cancels  = map[int]context.CancelFunc{} // of the requests not yet answered
		writeErr error
	)
	decoder, encoder := json.NewDecoder(in), json.NewEncoder(out)
	answer := func(response Response) {
		mu.Lock()
		defer mu.Unlock()
		delete(cancels, response.ID)
		if writeErr == nil {
			writeErr = encoder.Encode(response)
		}
	}
	for {
		var request Request
		if err := decoder.Decode(&request); err != nil {
			running.Wait()
			if errors.Is(err, io.EOF) {
				return writeErr
			}
			return fmt.Errorf("reading a work request: %w", err)
		}
		mu.Lock()
		if !request.Cancel {
			ctx, cancel := context.WithCancel(ctx)
			cancels[request.ID] = cancel
			running.Go(func() {
				defer cancel()
				exitCode, output := handle(ctx, request)
				answer(Response{exitCode, output, request.ID, ctx.Err() != nil})
			})
		} else if cancel := cancels[request.ID]; cancel != nil {
			cancel()
		}
		mu.Unlock()
	}
}
