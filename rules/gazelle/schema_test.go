package gazelle

import (
	"strings"
	"testing"
)

func TestAConfigMayNameItsSchema(t *testing.T) {
	build, logged := run(t, map[string]string{
		"svc/a.seedfall.jsonnet": "import 'sim.json'",
		"svc/sim.json":           `{"$schema": "./seedfall.schema.json", "workload": {"binary": "client"}}`,
	})
	if !strings.Contains(build, `"client": "//svc/client"`) || strings.Contains(build, "schema") || logged != "" {
		t.Errorf("got %s\n%s", build, logged)
	}
}
