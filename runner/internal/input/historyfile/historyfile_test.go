package historyfile

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/internal/history"
)

const (
	ednCall    = `{:process 0, :type :invoke, :f :cas, :key :k, :value [1 "a;}"]}`
	ednReturn  = `{:process 0, :type :ok, :f :cas, :value nil, :time 5}`
	jsonCall   = `{"process":0,"type":"invoke","f":"cas","key":"k","value":[1,"a;}"]}`
	jsonReturn = `{"process":0,"type":"ok","f":"cas","time":5}`
)

// spellings are one history, with the line of its second event.
var spellings = map[string]int{
	ednCall + "\n" + ednReturn + "\n":                                            2,
	ednCall + ednReturn:                                                          1,
	"\ufeff" + ednCall + "\r\n\r\n" + ednReturn + "\r\n":                         3,
	"; a {comment\r(" + ednCall + "\r" + ednReturn + ") ; more":                  3,
	"[#jepsen.history.Op" + ednCall + "\n#_ {:a 1} #op " + ednReturn + "]":       2,
	ednCall + "\n{:process 0 ; }\n:type :ok :f :cas :time 5 :c \\} #_ :x}":       2,
	ednCall + "\n{:e #object[a.B 0x1f \"0x\"] :r [1/3 ##Inf] " + ednReturn[1:]:   2,
	jsonCall + "\n" + jsonReturn:                                                 2,
	"{\"version\":1}\n" + jsonCall + "\n" + jsonReturn:                           3,
	"[\n" + strings.ReplaceAll(jsonCall, ",", ",\n ") + ",\n" + jsonReturn + "]": 8,
}

func TestSpellings(t *testing.T) {
	for file, line := range spellings {
		got, err := Read(strings.NewReader(file))
		if err != nil || len(got) != 2 {
			t.Errorf("%q: %v, %v", file, got, err)
			continue
		}
		want := []history.Event{
			{Process: "0", Type: history.Invoke, F: "cas", Key: `"k"`, Value: `[1,"a;}"]`, Line: got[0].Line},
			{Process: "0", Type: history.OK, F: "cas", Value: history.Null, Time: 5, Line: line},
		}
		want[0].Spelling, want[1].Spelling = got[0].Spelling, got[1].Spelling
		if !slices.Equal(got, want) || !got[0].Spelling.Has("value") || got[1].Spelling.Has("key") {
			t.Errorf("%q:\n got %v\nwant %v", file, got, want)
		}
	}
}

func TestValuesAreAlikeInBothFormats(t *testing.T) {
	for _, c := range []struct{ edn, json, want string }{
		{`(1.0 -0.0 2.5 1e3 12345678901234567890N)`, `[1, -0, 2.50, 1000.0, 12345678901234567890]`, `[1,0,2.5,1000,12345678901234567890]`},
		{`#{3 1 [2]}`, `[1,3,[2]]`, `[1,3,[2]]`},
		{`{:b true, :a {"é" sym}}`, `{"b":true,"a":{"\u00e9":"sym"}}`, `{"a":{"é":"sym"},"b":true}`},
		{`{1 :a, "1" :b}`, `[["1","b"],[1,"a"]]`, `[["1","b"],[1,"a"]]`},
		{`["<\n>" \c]`, `["\u003c\n>","c"]`, `["<\n>","c"]`},
	} {
		events, err := Read(strings.NewReader(`{:type :ok :value ` + c.edn + `} {"type":"ok","value":` + c.json + `}`))
		if err != nil || string(events[0].Value) != c.want || string(events[1].Value) != c.want {
			t.Errorf("%s: got %v, %v; want %s", c.edn, events, err, c.want)
		}
	}
}

var smallLimits = limits{fileBytes: 2000, eventBytes: 500, events: 3, depth: 20, tags: 20}

var malformed = map[string]string{
	"":                                       "line 1: the file holds no history",
	"\xff\xfe{\x00":                          "line 1: this is not UTF-8",
	"{\x00:\x00":                             "line 1: this is not UTF-8",
	"{:type :ok :value \"\xe9\"}":            "line 1: this is not UTF-8",
	ednCall + "\nINFO jepsen":                `line 2: expected an event, which is a map in EDN or JSON, but found "INFO jepsen"`,
	"[[" + ednCall + "]]":                    "line 1: expected an event",
	"[" + ednCall + "\n":                     `line 2: the file ends without the ']'`,
	ednCall + "\n{:type :ok\n":               "line 2: the event that starts here is never closed",
	"\n{:value [1\n}":                        `line 2: the event that starts here needs ']', but line 3 has '}'`,
	"\n\n{:type}":                            "line 3: bad EDN",
	"\n" + `{"type":"ok",}`:                  "line 2: bad JSON",
	"{}":                                     `line 1: the event has no "type"`,
	"{:type :done}":                          `line 1: "type" is "done"; it must be`,
	"{:type :ok :f 1}":                       `line 1: "f" is 1`,
	`{"version":2}`:                          "line 1: the history is of version 2",
	strings.Repeat(ednCall+"\n", 4):          "line 4: the history has more than 3 events",
	strings.Repeat(" ", 2001):                "line 1: the history is larger than",
	"{:a " + strings.Repeat("1 ", 300):       "or is larger than",
	"{:a " + strings.Repeat("[", 30):         "nested more than 20 deep",
	"{:a " + strings.Repeat("#a ", 30) + "}": "more than 20 tags",
}

func TestMalformed(t *testing.T) {
	for file, want := range malformed {
		if _, err := read(strings.NewReader(file), smallLimits); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", file, err, want)
		}
	}
}

// FuzzRead wants an error with a line, or events that survive being written as JSON and read again.
func FuzzRead(f *testing.F) {
	for file := range spellings {
		f.Add(file)
	}
	for file := range malformed {
		f.Add(file)
	}
	f.Add(`{:type :ok :value [#{1 [2]} {:a 1.5M, [1] 2N} #inst "2020-01-01T00:00:00Z"]}`)
	f.Fuzz(func(t *testing.T, file string) {
		events, err := read(strings.NewReader(file), smallLimits)
		if err != nil && !strings.HasPrefix(err.Error(), "line ") {
			t.Fatal(err)
		}
		for _, e := range events {
			stored, err := json.Marshal(e)
			if err != nil {
				t.Fatal(err)
			}
			again, err := history.ParseEvent(stored)
			if again.Line, again.Spelling = e.Line, e.Spelling; err != nil || again != e {
				t.Fatalf("%#v came back as %#v, %v", e, again, err)
			}
			if items := slices.Collect(e.Value.Items()); len(items) > 0 {
				if joined, err := history.ValueOf(items); err != nil || joined != e.Value {
					t.Fatalf("%#v was cut into %#v", e.Value, items)
				}
			}
		}
	})
}
