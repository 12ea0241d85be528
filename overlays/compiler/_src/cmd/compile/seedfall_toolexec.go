package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Under the go command's -toolexec, the first argument is the tool to run. This compiler stands in for the SDK's, and
// runs any other tool as it is.
func init() {
	if len(os.Args) < 2 || !filepath.IsAbs(os.Args[1]) || filepath.Base(filepath.Dir(filepath.Dir(os.Args[1]))) != "tool" {
		return
	}
	if os.Args = os.Args[1:]; strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe") == "compile" {
		return
	}
	tool := exec.Command(os.Args[0], os.Args[1:]...)
	tool.Stdin, tool.Stdout, tool.Stderr = os.Stdin, os.Stdout, os.Stderr
	err := tool.Run()
	if exit := new(exec.ExitError); errors.As(err, &exit) {
		os.Exit(exit.ExitCode())
	} else if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	os.Exit(0)
}
