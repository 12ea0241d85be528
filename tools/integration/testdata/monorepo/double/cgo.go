//go:build cgo

package double

// #include "c/twice.h"
import "C"

// Of returns twice n.
func Of(n int) int { return int(C.twice(C.int(n))) }
