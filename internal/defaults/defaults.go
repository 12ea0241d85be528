// Package defaults holds the config that both front ends use when the user names none.
package defaults

import _ "embed"

// GoTest is the config of a Go test that has none of its own.
//
//go:embed go_test.jsonnet
var GoTest []byte
