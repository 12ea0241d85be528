package experiment

import (
	"context"
	"fmt"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/internal/child"
)

type labelKey struct{}

// WithLabel says what the runs under a context are for, such as "pin a.json". Messages about a stopped run start with it.
func WithLabel(ctx context.Context, format string, args ...any) context.Context {
	return context.WithValue(ctx, labelKey{}, labelOf(ctx)+fmt.Sprintf(format, args...)+", ")
}

func labelOf(ctx context.Context) string {
	label, _ := ctx.Value(labelKey{}).(string)
	return label
}

// watch puts a World under the watchdog until end is called.
func watch(ctx context.Context, w *engine.World) (end func()) {
	return child.Watch(labelOf(ctx) + w.String())
}
