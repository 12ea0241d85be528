package debuginfo

import _ "embed" // for Source

// Source is debuginfo.go, which is compiled into the compiler too.
//
//go:embed debuginfo.go
var Source string
