// Package seeds reads and writes sets of seeds, such as "1-50,77".
package seeds

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/seedfall/seedfall/runner/internal/text"
)

// Max is the most seeds in one sweep.
const Max = 1_000_000

// One reads a single seed. It is always decimal: "010" is ten.
func One(s string) (uint64, error) {
	seed, err := strconv.ParseUint(strings.TrimSpace(s), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%s is not a seed: write a whole number from 0 to 2^64-1", text.Quote(s))
	}
	return seed, nil
}

// Parse returns the seeds that spec names, in order and once each.
func Parse(spec string) ([]uint64, error) {
	var seeds []uint64
	for part := range strings.SplitSeq(spec, ",") {
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		first, firstErr := One(from)
		last, lastErr := One(to)
		switch {
		case firstErr != nil || lastErr != nil:
			return nil, fmt.Errorf(`%s is not a seed or a range of seeds; write them as in "1-50,77"`, text.Quote(part))
		case last < first:
			return nil, fmt.Errorf("the range %s runs backwards", text.Quote(part))
		case last-first >= uint64(Max-len(seeds)):
			return nil, fmt.Errorf("%s names more than %d seeds, the limit for one sweep", text.Quote(spec), Max)
		}
		for i := range last - first + 1 {
			seeds = append(seeds, first+i)
		}
	}
	slices.Sort(seeds)
	return slices.Compact(seeds), nil
}

// Ranges writes ordered seeds as the parts of a spec, joining three or more in a row.
func Ranges(seeds []uint64) []string {
	var parts []string
	for len(seeds) > 0 {
		n := 1
		for n < len(seeds) && seeds[n] == seeds[n-1]+1 {
			n++
		}
		if n < 3 {
			n = 1
			parts = append(parts, strconv.FormatUint(seeds[0], 10))
		} else {
			parts = append(parts, fmt.Sprintf("%d-%d", seeds[0], seeds[n-1]))
		}
		seeds = seeds[n:]
	}
	return parts
}
