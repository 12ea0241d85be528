package check

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/internal/check"
	"github.com/seedfall/seedfall/runner/internal/status"
)

// validHistory has a write, and then a read that sees it.
func validHistory(model string) string {
	h := map[string]struct{ write, argument, read, result string }{
		"cas-register": {"write", "1", "read", "1"},
		"counter":      {"add", "1", "read", "1"},
		"kv":           {"put", `"a"`, "get", `"a"`},
		"mutex":        {"acquire", "null", "release", "null"},
		"queue":        {"enqueue", "1", "dequeue", "1"},
		"set":          {"add", "1", "read", "[1]"},
		"list-append":  {"txn", `[["append",1,1]]`, "txn", `[["r",1,[1]]]`},
		"rw-register":  {"txn", `[["w",1,1]]`, "txn", `[["r",1,1]]`},
	}[model]
	return fmt.Sprintf(`{"process":0,"type":"invoke","f":%[1]q,"key":"x","value":%[2]s}
{"process":1,"type":"invoke","f":%[3]q,"key":"x"}
{"process":0,"type":"ok","f":%[1]q,"value":%[2]s}
{"process":1,"type":"ok","f":%[3]q,"value":%[4]s}
`, h.write, h.argument, h.read, h.result)
}

var jsonName = regexp.MustCompile(`"(\w+)":`)

func TestMisnamedFields(t *testing.T) {
	for _, model := range check.Models() {
		for _, c := range []struct {
			field  string
			names  []string
			unused bool
		}{
			{"value", []string{"val", "vaule", "values", "result"}, model == "mutex"},
			{"f", []string{"op"}, check.IsTransactional(model)},
			{"key", []string{"k", "keys"}, check.IsTransactional(model)},
			{"type", []string{"kind"}, false},
			{"process", []string{"client_id"}, false},
		} {
			for _, name := range c.names {
				asJSON := strings.ReplaceAll(validHistory(model), `"`+c.field+`":`, `"`+name+`":`)
				asEDN := jsonName.ReplaceAllString(asJSON, ":$1 ")
				for _, text := range []string{asJSON, asEDN} {
					stdout, stderr, code := run(text, "--model", model, "-")
					hint := fmt.Sprintf("should %q be %q?", name, c.field)
					if c.unused && code != status.Pass || !c.unused && (code != status.BadInput || !strings.Contains(stderr, hint)) {
						t.Errorf("%s: status %d, %s%s for\n%s", model, code, stdout, stderr, text)
					}
				}
			}
		}
	}
}

func TestMissingValues(t *testing.T) {
	op := func(f, argument, result string) string {
		return fmt.Sprintf(`{"type":"invoke","f":%q%s} {"type":"ok","f":%[1]q%[3]s}`+"\n", f, argument, result)
	}
	for _, c := range []struct {
		history string
		code    status.Code
		want    string
	}{
		{op("put", `,"val":"a"`, "") + op("get", "", `,"val":"b"`), status.BadInput,
			`no event has a "value", which model kv needs; should "val" be "value"? (line 1)`},
		{op("get", "", ""), status.BadInput, `no event has a "value"`},
		{op("get", "", `,"seen":1`), status.BadInput, `these fields are ignored: ["seen"]`},
		{op("get", `,"val":1`, `,"Value":null`), status.Pass, "VALID"},
		{op("put", `,"arg":"a"`, "") + op("get", "", `,"value":null`), status.BadInput, `no invocation of a write has a "value"`},
		{op("get", "", `,"result":"b"`) + op("put", `,"value":"a"`, ""), status.BadInput, `no completion of a read has a "value"`},
		{op("put", `,"value":null`, "") + op("get", "", `,"value":null`), status.BadInput, "other than null"},
		{op("put", `,"value":null`, "") + op("get", "", `,"value":"a"`), status.Failure, "INVALID"},
		// A null may be left out, and other fields are free.
		{op("get", `,"node":1`, `,"node":1`) + op("put", `,"value":"a","idempotency_key":1`, ""), status.Pass, "VALID"},
		{op("put", `,"value":"a","k":1,"key":null`, ""), status.Pass, "VALID"},
		{op("delete", "", ""), status.Pass, "VALID"},
		{strings.Repeat(op("get", "", ""), 600) + op("put", `,"value":"a"`, ""), status.Pass, "VALID"},
		{strings.Repeat(op("get", "", ""), 600) + op("put", `,"val":"a"`, ""), status.BadInput, `no event has a "value"`},
	} {
		if stdout, stderr, code := run(c.history, "--model", "kv", "-"); code != c.code || !strings.Contains(stdout+stderr, c.want) {
			t.Errorf("status %d, %s%s; want %d, %q, for\n%.400s", code, stdout, stderr, c.code, c.want, c.history)
		}
	}
}
