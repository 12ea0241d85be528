package report

import (
	"errors"
	"fmt"
	"io"

	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// Error prints a command's error and returns its exit status. It prints nothing for a bare status.Code, whose command
// has already said why.
func Error(w io.Writer, err error) status.Code {
	if _, said := errors.AsType[status.Code](err); err != nil && !said {
		_, _ = fmt.Fprintln(w, "seedfall:", text.Lines(err.Error())) // There is nowhere else to complain.
	}
	return status.Of(err)
}

// Warn prints warnings.
func Warn(w io.Writer, warnings ...string) {
	for _, warning := range warnings {
		_, _ = fmt.Fprintln(w, "seedfall: warning:", text.Lines(warning)) // There is nowhere else to complain.
	}
}
