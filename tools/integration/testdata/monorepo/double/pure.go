//go:build !cgo

// Package double has a version in C and one in Go.
package double

// Of returns twice n.
func Of(n int) int { return n + n }
