//go:build unix

package benchmarks

import (
	"flag"
	"maps"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/internal/guesttest"
)

var withPlain = flag.Bool("plain", true, "also measure stock wasip1 builds on plain wazero, which takes a minute to compile them")

// BenchmarkGuestCode compares ordinary Go, with fuel on and on each engine, with the same program built natively.
func BenchmarkGuestCode(b *testing.B) {
	const dir = "testdata/kernels"
	runNative, runPlain := native(b, dir), func(...string) {}
	if *withPlain {
		runPlain = plainWazero(b, dir)
	}
	onWazero, err := engine.LoadOptions{Wazero: true}.LoadGuest(guesttest.Prepare(b, dir), "")
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = onWazero.Close() })
	engines := []struct {
		unit  string
		guest *engine.Guest
		// slower is about how many times, so that each is measured for as long.
		slower int
	}{{"x-native", guesttest.Load(b, dir), 1}, {"x-native-on-wazero", onWazero, 2}}

	logs := map[string]map[string][]float64{"six": {}, "service": {}}
	for _, kernel := range []struct {
		name  string
		count int
		mean  string
	}{
		{"json", 10000, "six"}, {"http", 8000, "six"}, {"maps", 800, "six"}, {"channels", 2000, "six"}, {"gc", 2000, "six"}, {"sort", 1500, "six"},
		{"gob", 30000, "service"}, {"template", 8000, "service"}, {"regexp", 3000, "service"}, {"flate", 2000, "service"},
		{"sha256", 40000, ""}, {"crc32", 200000, ""}, {"sha1", 40000, ""}, {"aes-gcm", 40000, ""},
		{"search", 1000000, ""}, {"big", 200, ""}, {"tls", 200, ""},
	} {
		b.Run(kernel.name, func(b *testing.B) {
			args := func(count int) []string { return []string{kernel.name, strconv.Itoa(count)} }
			simulated := func(guest *engine.Guest) func(int) {
				return func(count int) {
					setup := world(b, dir, args(count), nil)
					setup.Guests["program"] = guest
					simulate(b, setup, 1)
				}
			}
			for _, e := range engines {
				simulated(e.guest)(kernel.count / 4)
			}
			ratios := make([]sample, len(engines))
			var base float64
			for range rounds {
				base = perRepeat(kernel.count, func(count int) { runNative(args(count)...) })
				for i, e := range engines {
					ratios[i] = append(ratios[i], perRepeat(kernel.count/e.slower, simulated(e.guest))/base)
				}
			}
			for i, e := range engines {
				if ratios[i].report(b, e.unit); kernel.mean != "" {
					logs[kernel.mean][e.unit] = append(logs[kernel.mean][e.unit], math.Log(ratios[i].median()))
				}
			}
			if *withPlain {
				b.ReportMetric(perRepeat(kernel.count/10, func(count int) { runPlain(args(count)...) })/base, "plain-wazero-x-native")
			}
		})
	}
	for _, mean := range slices.Sorted(maps.Keys(logs)) {
		b.Run("geomean-of-"+mean, func(b *testing.B) {
			b.ReportMetric(0, "ns/op")
			for unit, values := range logs[mean] {
				sum := 0.0
				for _, v := range values {
					sum += v
				}
				b.ReportMetric(math.Exp(sum/float64(len(values))), unit)
			}
		})
	}
}
