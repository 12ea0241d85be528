package abi

import _ "embed" // for Source

// Source is abi.go, for the overlay to compile into every guest.
//
//go:embed abi.go
var Source string

// RaceSource is the text of race.go.
//
//go:embed race.go
var RaceSource string
