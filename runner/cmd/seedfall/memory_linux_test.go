package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/seedfall/seedfall/engine"
)

var processStatus = regexp.MustCompile(`(?s)\nPid:\s+(\d+)\nPPid:\s+(\d+)\n.*\nVmRSS:\s+(\d+) kB`)

// resident is the memory of a process and its children, in MiB.
func resident(pid int) (total float64) {
	for _, path := range must(filepath.Glob("/proc/[0-9]*/status")) {
		content, _ := os.ReadFile(path) // Other processes come and go.
		if match := processStatus.FindStringSubmatch(string(content)); match != nil && slices.Contains(match[1:3], strconv.Itoa(pid)) {
			total += must(strconv.ParseFloat(match[3], 64)) / 1024
		}
	}
	return total
}

func TestAnIdleWorkerFreesWhatALargeSeedTook(t *testing.T) {
	b, x := startWorker(t, 1), newHog(t, alone("1", ""))
	b.seed(x, 1)
	small := resident(b.worker.Process.Pid)
	x.configure(alone("200", ""))
	want := b.seed(x, 1)
	t.Logf("%.0f MiB after a small seed, and %.0f just after a large one", small, resident(b.worker.Process.Pid))
	eventually(t, "the worker has shrunk", func() bool { return resident(b.worker.Process.Pid) < small+50 })
	if got := b.seed(x, 1); got != want || resultOf(t, got).Verdict != engine.Pass {
		t.Errorf("the seed gave\n%s, and then\n%s", want, got)
	}
}

// BenchmarkWorkerMemory gives one worker 2,000 seeds of a cluster under faults, once its heap has settled. It compares
// the worker's mean resident memory, its simulator's included, over the first and last quarters. Growth should be 1.
//
//	go test ./runner/cmd/seedfall -run '^$' -bench WorkerMemory
func BenchmarkWorkerMemory(b *testing.B) {
	const warmUp, seeds, every = 1000, 2000, 20
	x := newTarget(b, `local sf = import 'seedfall.libsonnet'; {
		nodes: sf.cluster(sf.names('n', 3), { binary: 'probe', args: ['idle'] }),
		workload: { binary: 'probe', args: ['sleep', '10s'] },
		faults: sf.faults.standard,
	}`)
	for b.Loop() {
		client := startWorker(b, 1)
		var first, last float64
		for i := -warmUp; i < seeds; i++ {
			client.seed(x, warmUp+i)
			switch {
			case i < 0 || i%every != 0:
			case i < seeds/4:
				first += resident(client.worker.Process.Pid)
			case i >= seeds-seeds/4:
				last += resident(client.worker.Process.Pid)
			}
		}
		const samples = seeds / 4 / every
		b.ReportMetric(first/samples, "MiB-first")
		b.ReportMetric(last/samples, "MiB-last")
		b.ReportMetric(last/first, "growth")
	}
}
