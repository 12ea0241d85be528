package wasm

import (
	"slices"
	"strings"
)

// standardRoots are the first elements of the standard library's import paths.
var standardRoots = strings.Fields(`archive bufio bytes cmp compress container context crypto database debug embed
	encoding errors expvar flag fmt go hash html image index internal io iter log maps math mime net os panic path plugin
	reflect regexp runtime slices sort strconv strings structs sync syscall testing text time unicode unique unsafe uuid
	vendor weak`)

// IsStandard reports whether a function, as a traceback spells it, belongs to the standard library.
func IsStandard(function string) bool {
	root, _, _ := strings.Cut(function, "(")
	root, _, _ = strings.Cut(root, "[")
	root, _, nested := strings.Cut(root, "/")
	if !nested {
		root, _, _ = strings.Cut(root, ".")
	}
	return slices.Contains(standardRoots, root)
}

// isUserCode reports whether a function was written for the program: in its own module or a dependency, but not in the
// standard library, in seedfall, in assembly or by the compiler.
func isUserCode(function string) bool {
	return strings.Contains(function, ".") && !IsStandard(function) && !slices.ContainsFunc(
		[]string{"type:", "go:", "github.com/seedfall/seedfall/sim.", "github.com/antithesishq/"},
		func(prefix string) bool { return strings.HasPrefix(function, prefix) })
}
