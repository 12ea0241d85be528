package config

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"testing"
)

func TestAConfigMayNameItsSchema(t *testing.T) {
	const workload = `"workload": {"binary": "client"}}`
	if !bytes.Equal(mustCompile(t, `{"$schema": "./seedfall.schema.json", `+workload), mustCompile(t, "{"+workload)) {
		t.Error("$schema changes the plan, and so would run every seed again")
	}
	for config, want := range map[string]string{
		`{"$schema": 1, ` + workload:                         "want a string",
		`{"workload": {"$schema": "a", "binary": "client"}}`: `unknown key "$schema"`,
	} {
		if _, err := compile(sourcesOf(t, config), io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", config, err, want)
		}
	}

	content, err := Schema()
	var root schema
	if err == nil {
		err = json.Unmarshal(content, &root)
	}
	if err != nil || root.Defs["Plan"].Properties["$schema"] == nil {
		t.Errorf("an editor would mark $schema as a mistake (%v)", err)
	}
}
