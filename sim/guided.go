package sim

// Number is what the numeric properties compare.
type Number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr | ~float32 | ~float64
}

// AlwaysGreaterThan is Always of left > right. It also records how close the two came.
func AlwaysGreaterThan[T Number](left, right T, message string, details ...any) {
	if simulable {
		compare(always, left > right, left, right, -1, message, details)
	}
}

// AlwaysGreaterThanOrEqualTo is Always of left >= right. It also records how close the two came.
func AlwaysGreaterThanOrEqualTo[T Number](left, right T, message string, details ...any) {
	if simulable {
		compare(always, left >= right, left, right, -1, message, details)
	}
}

// AlwaysLessThan is Always of left < right. It also records how close the two came.
func AlwaysLessThan[T Number](left, right T, message string, details ...any) {
	if simulable {
		compare(always, left < right, left, right, 1, message, details)
	}
}

// AlwaysLessThanOrEqualTo is Always of left <= right. It also records how close the two came.
func AlwaysLessThanOrEqualTo[T Number](left, right T, message string, details ...any) {
	if simulable {
		compare(always, left <= right, left, right, 1, message, details)
	}
}

// SometimesGreaterThan is Sometimes of left > right. It also records how close the two came.
func SometimesGreaterThan[T Number](left, right T, message string, details ...any) {
	if simulable {
		compare(sometimes, left > right, left, right, 1, message, details)
	}
}

// SometimesGreaterThanOrEqualTo is Sometimes of left >= right. It also records how close the two came.
func SometimesGreaterThanOrEqualTo[T Number](left, right T, message string, details ...any) {
	if simulable {
		compare(sometimes, left >= right, left, right, 1, message, details)
	}
}

// SometimesLessThan is Sometimes of left < right. It also records how close the two came.
func SometimesLessThan[T Number](left, right T, message string, details ...any) {
	if simulable {
		compare(sometimes, left < right, left, right, -1, message, details)
	}
}

// SometimesLessThanOrEqualTo is Sometimes of left <= right. It also records how close the two came.
func SometimesLessThanOrEqualTo[T Number](left, right T, message string, details ...any) {
	if simulable {
		compare(sometimes, left <= right, left, right, -1, message, details)
	}
}

// compare reports a numeric property. Its score, which explore tries to raise, is left - right times direction.
func compare[T Number](kind string, condition bool, left, right T, direction float64, message string, details []any) {
	s := siteOf(kind, message)
	s.guide(direction * (float64(left) - float64(right)))
	if s.isNews(condition) {
		s.report(condition, append([]any{"left", left, "right", right}, details...))
	}
}

// Conditions are the parts of a grouped property, by name.
type Conditions map[string]bool

// AlwaysSome is Always of "at least one is true". It also records how few were.
func AlwaysSome(conditions Conditions, message string, details ...any) {
	if simulable {
		group(always, conditions, message, details)
	}
}

// SometimesAll is Sometimes of "all are true at once". It also records how many were.
func SometimesAll(conditions Conditions, message string, details ...any) {
	if simulable {
		group(sometimes, conditions, message, details)
	}
}

func group(kind string, conditions Conditions, message string, details []any) {
	// sought counts the parts with the value that explore steers toward: true for Sometimes, and false for Always.
	sought, wanted := 0, kind == sometimes
	for _, holds := range conditions {
		if holds == wanted {
			sought++
		}
	}
	s := siteOf(kind, message)
	s.guide(float64(sought))
	if condition := (sought == len(conditions)) == wanted; s.isNews(condition) {
		s.report(condition, append([]any{"conditions", conditions}, details...))
	}
}
