package compat

import (
	"path"
	"slices"
)

const antithesisPath = "github.com/antithesishq/antithesis-sdk-go/internal"

// replaceCgoEmitter gives the Antithesis SDK a pure Go way to write its output. Up to v0.4.3 its only one needs cgo.
func (s *fileSet) replaceCgoEmitter() {
	isEmitter := func(f *file) bool { return path.Base(f.Name) == "emit.go" }
	if slices.ContainsFunc(s.cgo, isEmitter) {
		const name = antithesisPath + "/seedfall_emit.go"
		s.cgo = slices.DeleteFunc(s.cgo, isEmitter)
		s.files = append(s.files, newFile(Source{Path: name, Name: name}, []byte(emitter)))
	}
}

const emitter = `package internal

import (
	"encoding/json"
	"math/rand"
	"os"
)

var output, outputErr = os.OpenFile(os.Getenv(localOutputEnvVar), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o644)

func Json_data(v any) error {
	if outputErr != nil {
		return nil
	}
	return json.NewEncoder(output).Encode(v)
}

func Get_random() uint64                 { return rand.Uint64() }
func Notify(uint64) bool                 { return false }
func InitCoverage(uint64, string) uint64 { return 0 }
`
