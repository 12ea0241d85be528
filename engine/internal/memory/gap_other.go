//go:build !linux

package memory

import "errors"

func mapUncommitted([]byte) error { return errors.ErrUnsupported }
