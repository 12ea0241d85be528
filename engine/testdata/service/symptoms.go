package main

import (
	"context"
	"errors"
	"log"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"
)

func init() {
	commands["site"] = site
	commands["visit"] = visit
	commands["needs"] = needs
	commands["date"] = func([]string) {
		info, err := os.Stat("/etc/hosts")
		log.Println(time.Now().UTC().Format(time.DateOnly), info.ModTime().UTC().Format(time.DateOnly), err)
	}
}

// site is a server that shuts down gracefully, unless its arguments name some flaws.
func site(flaws []string) {
	has := func(flaw string) bool { return slices.Contains(flaws, flaw) }
	if has("json") {
		slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, nil)))
	}
	var hits map[string]int
	server := http.Server{Handler: http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		switch {
		case has("panics"):
			hits[r.URL.Path]++
		case has("aborts"):
			panic(http.ErrAbortHandler)
		}
	})}
	told, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	go func() {
		if <-told.Done(); !has("deaf") {
			time.Sleep(time.Second)
			_ = server.Shutdown(context.Background())
		}
	}()
	if err := server.ListenAndServe(); has("fatal") || !errors.Is(err, http.ErrServerClosed) {
		log.Fatal(err)
	}
}

func visit([]string) {
	client := http.Client{Timeout: time.Second}
	for range 40 {
		time.Sleep(time.Second)
		if response, err := client.Get("http://" + host + "/orders/7"); err == nil {
			_ = response.Body.Close()
		}
	}
}

// needs exits as soon as it cannot reach an address.
func needs(args []string) {
	for ; ; time.Sleep(time.Second) {
		conn, err := net.DialTimeout("tcp", args[0], 100*time.Millisecond)
		if err != nil {
			log.Fatal("cannot reach ", args[0])
		}
		_ = conn.Close()
	}
}
