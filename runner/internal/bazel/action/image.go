package action

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/internal/child"
	"github.com/seedfall/seedfall/internal/image"
	"github.com/seedfall/seedfall/internal/image/builder"
	"github.com/seedfall/seedfall/runner/internal/report"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
	"github.com/seedfall/seedfall/runner/internal/tools/session"
)

// imageSpec has the attributes of a seedfall_image.
type imageSpec struct {
	builder.Spec
	Setup []string `json:"setup"`
}

func imageCommand() *cobra.Command {
	var specPath, cpu, out string
	cmd := &cobra.Command{
		Use:   "image --spec FILE --out FILE",
		Short: "Build an image, and run its setup",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if specPath == "" || out == "" {
				return status.Badf("--spec and --out are required")
			}
			content, err := os.ReadFile(specPath)
			if err != nil {
				return status.Badf("%w", err)
			}
			var spec imageSpec
			if err := json.Unmarshal(content, &spec); err != nil {
				return status.Badf("%s: %w", specPath, err)
			}
			if err := checkCPU(cpu); err != nil {
				return err
			}
			stored, err := buildImage(&spec, cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			return text.WriteFile(out, stored)
		},
	}
	cmd.Flags().StringVar(&specPath, "spec", "", "the rule's attributes, as JSON")
	cmd.Flags().StringVar(&cpu, "cpu", "", "the kind of CPU that the setup is to run on")
	cmd.Flags().StringVar(&out, "out", "", "where to write the image")
	return session.Supervised(cmd)
}

func buildImage(spec *imageSpec, log io.Writer) ([]byte, error) {
	m, err := builder.Build(&spec.Spec, builder.DefaultLimits)
	if err != nil {
		return nil, status.Badf("%w", err)
	}
	if len(spec.Setup) > 0 {
		if m, err = setUp(m, spec.Setup, log); err != nil {
			return nil, err
		}
	}
	var stored bytes.Buffer
	if err := m.Encode(&stored); err != nil {
		return nil, err
	}
	// An entry point that cannot start fails the image's build, and not every seed.
	guest, err := engine.LoadGuest(stored.Bytes(), "")
	if err != nil {
		return nil, status.Badf("%w", err)
	}
	return stored.Bytes(), guest.Close()
}

// setUp runs an image's setup. If that fails, it prints how the run ended.
func setUp(m *image.Image, command []string, log io.Writer) (*image.Image, error) {
	defer child.Watch("setup")()
	prepared, result, err := engine.PrepareImage(m, command, nil)
	if result != nil && result.Verdict != engine.Pass {
		_, _ = io.WriteString(log, report.Run(result, "")) // The error tells enough.
		return nil, status.Badf("setup: %s failed", text.Quote(strings.Join(command, " ")))
	}
	if err != nil {
		return nil, status.Badf("setup: %w", err)
	}
	return prepared, nil
}
