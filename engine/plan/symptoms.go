package plan

// Symptom is a sign of a bug that does not end a run.
type Symptom string

// The symptoms. Each has the name of its key in FailOn.
const (
	HandlerPanic Symptom = "handler_panic"
	BadShutdown  Symptom = "bad_shutdown"
	CrashLoop    Symptom = "crash_loop"
	LogLine      Symptom = "log"
)

// FailOn says which symptoms fail a run. The others only warn.
type FailOn struct {
	HandlerPanic bool `json:"handler_panic"`
	BadShutdown  bool `json:"bad_shutdown"`
	CrashLoop    bool `json:"crash_loop"`
	// Log has patterns that no line of any machine's output may contain. A * matches any text.
	Log []string `json:"log"`
}

// Has reports whether a symptom fails a run.
func (f *FailOn) Has(s Symptom) bool {
	return s == HandlerPanic && f.HandlerPanic || s == BadShutdown && f.BadShutdown || s == CrashLoop && f.CrashLoop || s == LogLine
}
