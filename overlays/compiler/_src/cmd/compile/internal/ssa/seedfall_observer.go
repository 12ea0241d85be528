package ssa

// Observer is told what the optimiser does to the values of a function. It changes nothing.
type Observer interface {
	// Changing comes before v is given another form, or dies.
	Changing(v *Value)
	// Freed comes before v's memory is used for another value.
	Freed(v *Value)
	// Replaced says that by will be used wherever v was.
	Replaced(v, by *Value)
	// Settled says that every value is in a consistent state.
	Settled()
	Before(pass string)
	After(pass string)
}

// Observing is nil unless a package is compiled for the debugger, which compiles one function at a time.
var Observing Observer
