//go:build unix

package check

import (
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"syscall"
	"testing"
	"time"

	"github.com/seedfall/seedfall/internal/check/isolation"
)

func usage(b *testing.B) (cpu time.Duration, peakBytes float64) {
	var u syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &u); err != nil {
		b.Fatal(err)
	}
	if peakBytes = float64(u.Maxrss); runtime.GOOS != "darwin" {
		peakBytes *= 1024
	}
	return time.Duration(u.Utime.Nano() + u.Stime.Nano()), peakBytes
}

// BenchmarkListAppend checks 1,000,000 transactions for strict serializability, and compares the CPU time with that of
// 100,000. The peak memory includes the histories.
func BenchmarkListAppend(b *testing.B) {
	measure := func(txns, repeats int) time.Duration {
		d := database{model: lists, level: isolation.StrictSerializable, txns: txns, width: 10, keys: 100, steps: 5, retire: 32, mishaps: 100}
		events := d.run(rand.New(rand.NewPCG(1, 0)))
		debug.FreeOSMemory()
		start, _ := usage(b)
		for range repeats {
			if r := judge(b, events, Options{Model: lists}); r.Verdict != Valid {
				b.Fatal(r.Message)
			}
			debug.FreeOSMemory() // Each check pays for its own garbage and fresh pages, whatever its size.
		}
		end, _ := usage(b)
		return (end - start) / time.Duration(repeats)
	}
	small, large := measure(100_000, 20*b.N), measure(1_000_000, 2*b.N)
	_, peak := usage(b)
	b.ReportMetric(float64(large), "ns/op")
	b.ReportMetric(1e6/large.Seconds(), "txns/cpu-s")
	b.ReportMetric(float64(large)/float64(small), "x-of-100k")
	b.ReportMetric(peak/(1<<20), "peak-MiB")
}

// BenchmarkRWRegister checks 100,000 transactions of 10 clients on 100 keys, at the level of the database that ran them.
func BenchmarkRWRegister(b *testing.B) {
	for _, level := range []isolation.Level{isolation.SnapshotIsolation, isolation.Serializable, isolation.StrictSerializable} {
		o := Options{Model: registers, Consistency: isolation.Levels()[level]}
		b.Run(o.Consistency, func(b *testing.B) {
			d := database{model: registers, level: level, txns: 100_000, width: 10, keys: 100, steps: 5, retire: 1 << 30, mishaps: 100}
			events := d.run(rand.New(rand.NewPCG(1, 0)))
			start, _ := usage(b)
			for range b.N {
				if r := judge(b, events, o); r.Verdict != Valid || r.Incomplete {
					b.Fatal(r.Message)
				}
			}
			end, _ := usage(b)
			b.ReportMetric(float64(end-start)/float64(b.N), "ns/op")
		})
	}
}
