package main

import (
	"net"
	"os"
	"strconv"
	"sync/atomic"
	"time"
)

func init() {
	roles["compactor"] = compactor
	roles["store"], roles["store-client"] = store, storeClient
	roles["acceptor"], roles["opener"], roles["caller"] = acceptor, opener, caller
	roles["indexer"], roles["indexer-client"] = indexer, indexerClient
	roles["busy"], roles["grower"], roles["hog"] = busy, grower, hog
}

func commit(f *os.File, data []byte) {
	must(f.Write(data))
	check(f.Sync())
}

// compactor syncs a whole snapshot at once, and the commits of its log wait behind that. The fix syncs as it goes.
func compactor([]string) {
	go repeat(1000, 300*time.Millisecond, func(int) {
		f, piece := must(os.Create("/snapshot")), make([]byte, 32<<10)
		defer func() { _ = f.Close() }()
		for range 16 {
			if must(f.Write(piece)); fixed {
				check(f.Sync())
			}
		}
		check(f.Sync())
	})
	log := must(os.Create("/log"))
	repeat(1000, 50*time.Millisecond, func(int) {
		start := time.Now()
		commit(log, []byte("entry"))
		require(time.Since(start) < 700*time.Millisecond, "a commit outlasted the election timeout")
	})
}

// store says that it is healthy whenever it can answer at all. The fix looks at how long its last commit is taking.
func store([]string) {
	log := must(os.Create("/log"))
	var committingSince atomic.Pointer[time.Time]
	serve(func(line string) string {
		if line == "health" {
			since := committingSince.Load()
			return strconv.FormatBool(!fixed || since == nil || time.Since(*since) < patience)
		}
		committingSince.Store(new(time.Now()))
		defer committingSince.Store(nil)
		commit(log, []byte(line))
		return "ok"
	})
}

func storeClient([]string) {
	repeat(8, 100*time.Millisecond, func(int) {
		done := make(chan string, 1)
		go func() { done <- must(ask("n1", "put", time.Hour)) }()
		select {
		case <-done:
		case <-time.After(2 * patience):
			healthy := must(ask("n1", "health", patience))
			time.Sleep(10 * time.Millisecond)
			require(healthy == "false" || len(done) > 0, "a stalled store passed its health check")
			<-done
		}
	})
}

// acceptor exits on any error from Accept. The fix waits and tries again.
func acceptor([]string) {
	for l := must(net.Listen("tcp", port)); ; {
		c, err := l.Accept()
		if require(err == nil || fixed, "%v", err); err != nil {
			time.Sleep(10 * time.Millisecond)
			continue
		}
		go answerLines(c, func(string) string { return "ok" })
	}
}

// opener exits if it cannot open the next file of its log.
func opener([]string) {
	repeat(1000, 100*time.Millisecond, func(round int) {
		f, err := os.Create("/" + strconv.Itoa(round))
		require(err == nil, "%v", err)
		check(f.Close())
	})
}

func caller([]string) {
	repeat(8, 100*time.Millisecond, func(int) { must(ask("n1", "", time.Hour)) })
}

// index is what indexer keeps in memory for each record.
var index [][]byte

// indexer acknowledges a record, adds it to a large index, and only then saves it. The fix saves it first.
func indexer([]string) {
	for l := must(net.Listen("tcp", port)); ; {
		c, record := must(l.Accept()), make([]byte, 16)
		n, _ := c.Read(record)
		previous, _ := os.ReadFile("/last")
		save := func() {
			check(os.WriteFile("/next", record[:n], 0o644))
			check(os.Rename("/next", "/last"))
		}
		if fixed {
			save()
		}
		_, _ = c.Write(append(previous, '\n'))
		_ = c.Close()
		if index = append(index, make([]byte, 1<<20)); !fixed {
			save()
		}
	}
}

// indexerClient sends 1, 2, 3 and so on. The answer to each is the last that was saved.
func indexerClient([]string) {
	repeat(12, 50*time.Millisecond, func(round int) {
		eventually("n1 was out of reach", func() bool {
			answer, err := ask("n1", strconv.Itoa(round), patience)
			last, _ := strconv.Atoi(answer)
			require(err != nil || last >= round-1, "an acknowledged record was lost")
			return err == nil
		})
	})
}

// busy answers with its name, and meanwhile keeps its disk at work.
func busy([]string) {
	go repeat(1000, 50*time.Millisecond, func(int) {
		if f, err := os.Create("/data"); err == nil {
			commit(f, make([]byte, 64<<10))
			check(f.Close())
		}
	})
	roles["namer"](nil)
}

// grower needs more and more memory.
func grower([]string) {
	repeat(1000, 200*time.Millisecond, func(int) { index = append(index, make([]byte, 512<<10)) })
}

// hog needs so many MiB, and then no more.
func hog(args []string) {
	index = append(index, make([]byte, must(strconv.Atoi(args[0]))<<20))
	time.Sleep(time.Hour)
}
