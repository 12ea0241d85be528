// Package check is the command that judges a recorded history.
package check

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seedfall/seedfall/internal/check"
	"github.com/seedfall/seedfall/internal/history"
	"github.com/seedfall/seedfall/runner/internal/input/historyfile"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// outputVersion is the version of what --json prints.
const outputVersion = 1

const maxMemoryMiB = 1 << 20

type options struct {
	check.Options
	memoryMiB int64
	json      bool
	workDir   string
}

// Command is "seedfall check". runner is how a user starts seedfall, and workDir is what FILE is relative to, unless
// it is empty.
func Command(runner, workDir string) *cobra.Command {
	o := options{workDir: workDir}
	cmd := &cobra.Command{
		Use:   "check --model MODEL FILE",
		Short: "Check a recorded history for linearizability or isolation",
		Long: "Check a history in EDN, JSON or JSON Lines. A FILE of - is the standard input.\n" +
			"The exit status is 0 if it is valid, 1 if invalid, 2 if malformed, and 3 if a limit left it unknown.",
		Example: "  " + runner + " check --model kv history.jsonl\n" +
			"  " + runner + " check --model list-append --consistency snapshot-isolation --json history.edn",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&o.Model, "model", "", "check against `MODEL`: "+strings.Join(check.Models(), ", "))
	flags.StringVar(&o.Consistency, "consistency", "",
		"check transactions at `LEVEL`: "+strings.Join(check.Levels("list-append"), ", ")+" (the default)")
	flags.BoolVar(&o.json, "json", false, "print the result as one JSON object, and all else on stderr")
	flags.Int64Var(&o.Steps, "max-steps", check.DefaultSteps, "give up the search after `N` steps")
	flags.Int64Var(&o.memoryMiB, "max-memory", check.DefaultBytes>>20, "give up the search once it holds `MIB` mebibytes")
	_ = errors.Join( // They fail only for a flag that does not exist.
		cmd.RegisterFlagCompletionFunc("model", cobra.FixedCompletions(check.Models(), cobra.ShellCompDirectiveNoFileComp)),
		cmd.RegisterFlagCompletionFunc("consistency", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return check.Levels(o.Model), cobra.ShellCompDirectiveNoFileComp
		}),
	)
	return cmd
}

func (o *options) run(cmd *cobra.Command, path string) error {
	if err := o.validate(); err != nil {
		return err
	}
	o.Bytes = o.memoryMiB << 20
	events, err := o.load(path, cmd.InOrStdin())
	var result *check.Result
	if err == nil {
		result, err = check.History(events, o.Options)
	}
	if err != nil {
		return status.Badf("%s: %w", text.Line(path), err)
	}
	words := cmd.OutOrStdout()
	if o.json {
		words = cmd.ErrOrStderr()
		if err := json.NewEncoder(cmd.OutOrStdout()).Encode(struct {
			Version int `json:"version"`
			*check.Result
		}{outputVersion, result}); err != nil {
			return err
		}
	}
	if _, err := io.WriteString(words, describe(result)); err != nil {
		return err
	}
	switch result.Verdict {
	case check.Valid:
		return nil
	case check.Invalid:
		return status.Failure
	}
	return status.NoAnswer
}

// validate checks the flags before a long file is read.
func (o *options) validate() error {
	switch levels := check.Levels(o.Model); {
	case o.Model == "":
		return status.Badf("--model is required; choose from %s", strings.Join(check.Models(), ", "))
	case !slices.Contains(check.Models(), o.Model):
		return status.Badf("--model: %s", text.Unknown("model", o.Model, check.Models()))
	case o.Consistency != "" && !slices.Contains(levels, o.Consistency):
		return status.Badf("--consistency: for model %s, %s", o.Model, text.Unknown("level", o.Consistency, levels))
	case o.Steps < 1:
		return status.Badf("--max-steps must be at least 1")
	case o.memoryMiB < 1 || o.memoryMiB > maxMemoryMiB:
		return status.Badf("--max-memory must be from 1 to %d", maxMemoryMiB)
	}
	return nil
}

func (o *options) load(path string, stdin io.Reader) ([]history.Event, error) {
	if path == "-" {
		return historyfile.Read(stdin)
	}
	file, err := os.Open(manifest.Under(o.workDir, path))
	if err != nil {
		return nil, errors.Unwrap(err) // The caller names the path.
	}
	defer func() { _ = file.Close() }() // It was only read.
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return nil, errors.New("is a directory; name the history file in it")
	}
	return historyfile.Read(file)
}

func describe(r *check.Result) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s  %s\n\n", strings.ToUpper(string(r.Verdict)), text.Line(r.Message))
	if r.Explanation != "" {
		for line := range strings.SplitSeq(r.Explanation, "\n") {
			b.WriteString(strings.TrimRight("  "+text.Line(line), " ") + "\n")
		}
	}
	n := r.Operations
	fmt.Fprintf(&b, "  %s, %s: %d ok, %d fail, %d info\n", r.Model, text.Count(n.OK+n.Fail+n.Info, "operation"), n.OK, n.Fail, n.Info)
	return b.String()
}
