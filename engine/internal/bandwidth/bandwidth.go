// Package bandwidth is the arithmetic of a limit in bytes a second, from 1 to plan.MaxBandwidth. 0 is no limit.
package bandwidth

import "github.com/seedfall/seedfall/engine/plan"

const second = int64(plan.Second)

// Least returns the tighter of two limits.
func Least(a, b plan.Size) plan.Size {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

// Time returns how long some bytes take, up to about plan.MaxDuration.
func Time(bytes int64, limit plan.Size) plan.Duration {
	if limit == 0 {
		return 0
	}
	rate := int64(limit)
	return plan.Duration(min(bytes/rate, int64(plan.MaxDuration)/second)*second + bytes%rate*second/rate)
}

// Bytes returns how many bytes pass in a time, or in plan.MaxDuration if that is less. There must be a limit.
func Bytes(d plan.Duration, limit plan.Size) int64 {
	nanoseconds, rate := int64(min(d, plan.MaxDuration)), int64(limit)
	return nanoseconds/second*rate + nanoseconds%second*rate/second
}
