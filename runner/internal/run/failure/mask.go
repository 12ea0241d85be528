package failure

import (
	"regexp"
	"strings"
	"unicode"
)

// This file masks a message: it replaces with # the parts that vary between runs which hit the same bug.

const quoted = `"(?:[^"\\]|\\.)*"`

var (
	colors = regexp.MustCompile(`\x1b\[[\d;]*m`)
	// times matches klog's header, a logger's field, a date, a time of day, and logrus's seconds since the start.
	times = regexp.MustCompile(`\b[IWEF]\d{4} [\d:.]+ +\d+|\b(?:ts|time|timestamp)(?:":|=) ?[\d.e+]+[, }]|` +
		`\b(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? +)?(?:\d\d?[ -])?(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[ -]+\d+|` +
		`\b\d{4}[-/]\d\d[-/]\d\dT?|\d\d?:\d\d(?::\d\d(?:[.,]\d+)?Z?|[AP]M)(?: m=[+-][\d.]+)?|\b[A-Z]{4}\[\d{4,}\]`)
	quotes = regexp.MustCompile(quoted)
	uuids  = regexp.MustCompile(`[[:xdigit:]]{8}(?:-[[:xdigit:]]{4,12}){4}`)
	// names are the words that could be a machine's name, or an id in base64.
	names = regexp.MustCompile(`[\w-]+(?:\.[\w-]+)*`)
	// numbers matches lists, and any word with a digit in it, which covers durations, addresses and most ids. A hash or
	// a rand.Text may have no digit. A line of code is matched first, so that it can be kept.
	numbers = regexp.MustCompile(`\w+\.go:\d+|\[[-\d ,.]*\]|\b[[:xdigit:]]{8,}\b|\b[A-Z2-7]{26}\b|` +
		`-?[\pL_]*\d[\pL\d_]*(?:[.:-]\d[\pL\d_]*)*`)
	numbered = regexp.MustCompile(`^(\pL+)\d{1,3}$`)
	runs     = regexp.MustCompile(`#(?:[ ,.:/+-]*#)+`)
)

func withoutTimes(s string) string { return times.ReplaceAllString(s, "#") }

type masker struct {
	// node is the machine that failed. It is masked because the same bug on another node would print that node's name.
	node string
	// allQuotes masks quoted sentences as well as quoted words. That is safe when a line of code tells causes apart.
	allQuotes bool
	// keepWords masks less: it keeps whatever is quoted, and the letters of "s3" or "utf8".
	keepWords bool
}

func (m masker) mask(s string) string {
	if !m.keepWords {
		s = quotes.ReplaceAllStringFunc(s, func(q string) string {
			if m.allQuotes || !strings.Contains(q, " ") {
				return "#"
			}
			return q
		})
	}
	s = names.ReplaceAllStringFunc(uuids.ReplaceAllString(withoutTimes(s), "#"), func(name string) string {
		if name == m.node || looksRandom(name) {
			return "#"
		}
		return name
	})
	s = numbers.ReplaceAllStringFunc(s, func(word string) string {
		if strings.Contains(word, ".go:") {
			return word
		}
		if parts := numbered.FindStringSubmatch(word); m.keepWords && parts != nil {
			return parts[1] + "#"
		}
		return "#"
	})
	return runs.ReplaceAllString(strings.Join(strings.Fields(s), " "), "#")
}

// looksRandom reports whether a word mixes its cases more than a name in camel case does, as an id in base64 would.
func looksRandom(word string) bool {
	const shortest = 16
	if len(word) < shortest || strings.Contains(word, ".") {
		return false
	}
	upper, lower := 0, 0
	for _, r := range word {
		if unicode.IsUpper(r) {
			upper++
		} else if unicode.IsLower(r) {
			lower++
		}
	}
	// A name has runs of lowercase letters, even if it is full of acronyms.
	hasWords := len(camelWords.FindAllString(word, 2)) == 2 && !strings.ContainsAny(word, "0123456789")
	return lower > 0 && 4*min(upper, lower) >= upper+lower && !hasWords
}

var camelWords = regexp.MustCompile(`[A-Z][a-z]{3,}`)
