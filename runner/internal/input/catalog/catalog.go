// Package catalog finds the properties that a program's sources state, so that a sweep can tell which never ran.
package catalog

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/seedfall/seedfall/engine"
)

// Version is the version of the stored format.
const Version = 1

// Catalog is the properties of one program.
type Catalog struct {
	Version int     `json:"version"`
	Entries []Entry `json:"entries"`
	// Own lists the user's own files that import an API for properties. A property whose message is computed at run
	// time has no Entry, so its file decides whether it is the user's.
	Own []string `json:"own"`
	// SDK is set if the program has an assertion of the Antithesis SDK.
	SDK *SDK `json:"sdk,omitempty"`
	// Binary is the program's name in a test. Whoever reads the catalog sets it.
	Binary string `json:"-"`
}

// SDK is how a program uses the Antithesis SDK.
type SDK struct {
	// Off is whether build tags have made every assertion do nothing.
	Off bool `json:"off,omitempty"`
}

// Entry is one call that states a property.
type Entry struct {
	Kind    engine.PropertyKind `json:"kind"`
	Message string              `json:"message"`
	// Where is file:line.
	Where string `json:"where"`
	// ThirdParty is whether it is in another repository, or vendored.
	ThirdParty bool `json:"third_party,omitempty"`
	// Off is whether it is an assertion of the Antithesis SDK, and that is turned off.
	Off bool `json:"off,omitempty"`
}

// Read reads a catalog that was stored as JSON.
func Read(path string) (*Catalog, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var c Catalog
	if err := json.Unmarshal(content, &c); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if c.Version != Version {
		return nil, fmt.Errorf("%s is not a catalog of version %d", path, Version)
	}
	return &c, nil
}
