package testing

import _ "unsafe" // for linkname

// runtime_simEnterTest puts the calling goroutine, and all that it goes on to start, down to a test.
//
//go:linkname runtime_simEnterTest
func runtime_simEnterTest(name string)
