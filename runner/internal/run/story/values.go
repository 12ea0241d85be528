package story

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/trace"
)

const maxValues = 16

var (
	// word is a possible value, with the "=" or the quote that marks it as one.
	word    = regexp.MustCompile(`(?:="|[="'])?[\pL\pN](?:[\pL\pN_.:@-]*[\pL\pN])?`)
	jsonKey = regexp.MustCompile(`"\w+": ?`)
	// noValue matches times, places in the code, and what anything may be.
	noValue = regexp.MustCompile(`^(?:[\d.]+(?:ns|us|µs|ms|s|m|h)\S*|[\d.:TZ-]*\d:\d[\d.:TZ-]*|\S+\.go(?::\d+)?|true|false|nil|null|\d{1,2}|.)$`)
)

// valuesOf returns the words of a failure that could name one thing: the values of its details, what it quotes, and what has a digit.
func valuesOf(r *engine.Result) (values []string) {
	switch r.Class {
	case engine.Assertion, engine.Exit, engine.Panic, engine.Symptomatic:
	default:
		return nil
	}
	for _, found := range word.FindAllString(jsonKey.ReplaceAllString(r.Message+"\n"+r.Explanation, "="), -1) {
		value := strings.TrimLeft(found, `="'`)
		named := value != found || strings.ContainsFunc(value, unicode.IsDigit)
		if named && !noValue.MatchString(value) && !slices.Contains(values, value) && len(values) < maxValues {
			values = append(values, value)
		}
	}
	return values
}

// mention is where an event has a value.
type mention uint8

const (
	nowhere mention = iota
	inAnswer
	inRequest // or in a log's line, or in an event
)

func mentionOf(e *trace.Event, value string) mention {
	switch x := &e.Exchange; {
	case e.Kind == trace.Fault || e.Kind == trace.Admin:
	case e.Kind != trace.Request:
		// Logs are full of numbers and words that mean other things.
		isID := strings.ContainsFunc(value, unicode.IsLetter) && strings.ContainsFunc(value, unicode.IsDigit)
		if (isID || e.Type == trace.TypeEvent) && contains(e.Text, value) {
			return inRequest
		}
	case contains(x.Target, value) || contains(x.Body, value) || contains(x.Headers, value):
		return inRequest
	case contains(x.Answer, value):
		return inAnswer
	}
	return nowhere
}

// contains reports whether a text has a value whole: "o1-2" is in "order-o1-2", and is not in "o1-23" or "o1-2.5".
func contains(text, value string) bool {
	for from := 0; ; from++ {
		i := strings.Index(text[from:], value)
		if i < 0 {
			return false
		}
		from += i
		before, after := text[:from], text[from+len(value):]
		last, _ := utf8.DecodeLastRuneInString(before)
		next, _ := utf8.DecodeRuneInString(after)
		joinsBefore := len(before) > 1 && isJoint(before[len(before)-1], before[len(before)-2]) && unicode.IsDigit(rune(value[0]))
		if !isWordly(last) && !isWordly(next) && !joinsBefore && (len(after) < 2 || !isJoint(after[0], after[1])) {
			return true
		}
	}
}

func isWordly(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func isJoint(mark, beyond byte) bool {
	return strings.IndexByte("-_.", mark) >= 0 && unicode.IsDigit(rune(beyond))
}
