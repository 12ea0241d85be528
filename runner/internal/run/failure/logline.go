package failure

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// This file takes a logger's line apart. Loggers mix the same three things: plain text, key=value pairs and JSON.

// A field is a value in a line. Plain text has no key, and a key within a JSON object is written as "outer.inner".
type field struct{ key, value string }

type logLine []field

var (
	// piece matches what is not plain text: a pair, where klog puts a value of several lines between < and >, or
	// the start of a JSON object.
	piece = regexp.MustCompile(`(?:^|\s)(?:([\pL_@][\pL\d_.-]*)=(` + quoted + `|< .*? >|\[[^\]]*\]|\S*)|(\{) *")`)
	// klogMessage is a structured message, which klog quotes.
	klogMessage = regexp.MustCompile(`\b[IWEF]\d{4} [\d:.]+ +\d+ \S+\] (` + quoted + `)`)
	// levels matches how the loggers for consoles give a level.
	levels = regexp.MustCompile(`\b(?:DEBUG|INFO|WARN|WARNING|ERROR|D?PANIC|FATAL|DBG|INF|WRN|ERR|FTL|PNC|DEBU|ERRO|FATA|PANI|[IWEF]\d{4})\b|` +
		`\t(?:debug|info|warn|error|d?panic|fatal)\t`)

	messageKeys = regexp.MustCompile(`(?i)^@?(?:msg|message|m)$`)
	errorKeys   = regexp.MustCompile(`(?:^|[._-])(?i:err|errors?|cause|reason|panic|exception)(?:\.(?i:msg|message))?$|[a-z](?:Err|Error)$`)
	placeKeys   = regexp.MustCompile(`^(?:caller|source|source\.function)$`)
	idKeys      = regexp.MustCompile(`(?:^|[._-])(?i:id|key|uuid)$|[a-z](?:ID|Id)$`)
	letters     = regexp.MustCompile(`\pL{2}`)
)

func parseLine(s string) (line logLine) {
	s = colors.ReplaceAllString(s, "")
	if at := klogMessage.FindStringSubmatchIndex(s); at != nil {
		line, s = logLine{{"", s[:at[2]]}, {"msg", unquote(s[at[2]:at[3]])}}, s[at[3]:]
	}
	for s != "" {
		at := piece.FindStringSubmatchIndex(s)
		if at == nil {
			return line.withText(s)
		}
		line = line.withText(s[:at[0]])
		if at[2] >= 0 {
			line, s = append(line, field{s[at[2]:at[3]], unquote(s[at[4]:at[5]])}), s[at[1]:]
		} else if fields, rest := parseObject(s[at[6]:]); len(fields) > 0 {
			line, s = append(line, fields...), rest
		} else {
			line, s = line.withText(s[at[0]:at[1]]), s[at[1]:]
		}
	}
	return line
}

func (l logLine) withText(s string) logLine {
	if strings.TrimSpace(s) == "" {
		return l
	}
	return append(l, field{"", s})
}

func unquote(s string) string {
	if plain, err := strconv.Unquote(s); err == nil {
		return plain
	}
	return s
}

// parseObject returns the values of the JSON object that s starts with, and the text after it. If the object was cut
// short, it returns the values that are whole.
func parseObject(s string) (fields []field, rest string) {
	const deepest = 8
	decoder := json.NewDecoder(strings.NewReader(s))
	decoder.UseNumber()
	var read func(key string, depth int) bool
	read = func(key string, depth int) bool {
		if depth == deepest {
			return decoder.Decode(new(json.RawMessage)) == nil
		}
		token, err := decoder.Token()
		switch token := token.(type) {
		case string:
			fields = append(fields, field{key, token})
		case json.Number:
			fields = append(fields, field{key, token.String()})
		case json.Delim:
			for decoder.More() {
				inner := key
				if token == '{' {
					name, _ := decoder.Token() // After an error there is no name.
					word, ok := name.(string)
					if !ok {
						return false
					}
					inner = strings.TrimPrefix(key+"."+word, ".")
				}
				if !read(inner, depth+1) {
					return false
				}
			}
			_, err = decoder.Token()
		}
		return err == nil
	}
	if !read("", 0) {
		return fields, ""
	}
	return fields, s[decoder.InputOffset():]
}

// significant returns the fields that say what went wrong: the message, the error and the caller. It drops those that
// only give context, such as ids and times.
func (l logLine) significant() logLine {
	var hasMessage, hasLevel, hasWords, hasError bool
	for _, f := range l {
		hasMessage = hasMessage || messageKeys.MatchString(f.key)
		hasError = hasError || errorKeys.MatchString(f.key)
		hasLevel = hasLevel || f.key == "level" || f.key == "" && levels.MatchString(f.value)
		hasWords = hasWords || f.key == "" && letters.MatchString(levels.ReplaceAllString(withoutTimes(f.value), ""))
	}
	// If no field is known to hold the message, any might.
	understood := hasMessage || hasLevel && (hasWords || hasError)
	return slices.DeleteFunc(slices.Clone(l), func(f field) bool {
		switch {
		case f.key == "" || messageKeys.MatchString(f.key) || errorKeys.MatchString(f.key) || placeKeys.MatchString(f.key):
			return false
		case understood && (hasMessage || hasWords):
			return true
		case understood:
			return !strings.Contains(f.value, " ")
		}
		return idKeys.MatchString(f.key)
	})
}

// Brief returns a logger's line without the fields that do not say what went wrong.
func Brief(message string) string {
	var parts []string
	for _, f := range parseLine(message).significant() {
		if f.key == "" {
			parts = append(parts, strings.TrimSpace(f.value))
		} else {
			parts = append(parts, f.key+"="+strconv.Quote(f.value))
		}
	}
	return strings.Join(parts, " ")
}
