package double

import (
	"os"
	"testing"
)

func TestOf(t *testing.T) {
	if got := Of(21); got != 42 {
		t.Errorf("Of(21) = %d", got)
	}
}

func TestDataIsThere(t *testing.T) {
	if _, err := os.Stat("tool"); err != nil {
		t.Error(err)
	}
}
