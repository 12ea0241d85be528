//go:build !linux

package memory

import "errors"

// trackWrites reports that this host cannot say which pages have been written.
func trackWrites([]byte) bool { return false }

func scanWritten([]byte, bool, func(from, to uint64)) bool { return false }

// discard fails on this host, so the caller uses decommit.
func discard([]byte) error { return errors.ErrUnsupported }
