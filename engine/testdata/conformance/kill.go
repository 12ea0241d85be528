package main

import (
	"bytes"
	"fmt"
	"os"
)

// writeUntilKilled is no case, since it needs a test to kill it. It says what its last run left in a file, and then
// replaces that, over and over, with one large write.
func writeUntilKilled(name string) {
	data := numbered(8<<20 + 100)
	if left, err := os.ReadFile(name); err == nil {
		assert(bytes.HasPrefix(data, left), "what is left is the start of the write")
		fmt.Println("left", len(left), "of", len(data))
	}
	for f := reopen(name, os.O_CREATE|os.O_WRONLY|os.O_APPEND); ; {
		check(f.Truncate(0))
		fmt.Println("writing")
		must(f.Write(data))
	}
}
