package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// Unfired lists the kinds of fault that the user has configured, and that no seed has had. It leaves out those of UDP if no
// program uses it: every preset has them, and no rate would make them fire.
func (s *Summary) Unfired() []plan.Kind {
	if s.plan == nil || s.DefaultConfig {
		return nil
	}
	return slices.DeleteFunc(engine.ConfiguredFaults(s.plan), func(kind plan.Kind) bool {
		return s.fired[string(kind)] > 0 || kind.Spec().Scope == plan.ScopeTraffic && !s.sentUDP
	})
}

// Notices returns warnings that the sweep tested less than it seems to, such as that no fault fired.
func (s *Summary) Notices() (notices []string) {
	if s.plan == nil {
		return nil
	}
	warn := func(format string, args ...any) { notices = append(notices, "WARNING: "+fmt.Sprintf(format, args...)) }
	switch silent := text.Strings(s.Unfired()...); {
	case len(silent) == 0 || len(s.passed) == 0:
	case (s.plan.Faults.AfterSetup || s.plan.SharedStart) && !s.setUp:
		warn("NO FAULT FIRED: faults wait for SetupComplete, which no program called.")
	default:
		warn("CONFIGURED FAULTS NEVER FIRED: %s. Raise their rates, or make the workload last longer.", strings.Join(silent, ", "))
		if slices.ContainsFunc(s.Unfired(), func(kind plan.Kind) bool { return kind.Spec().OnRequest }) {
			notices[len(notices)-1] += " Request faults hit only what `replay --requests` lists, between two machines and within faults.requests."
		}
	}
	for _, order := range slices.Sorted(maps.Keys(s.unmatched)) {
		if s.unmatched[order] == len(s.passed) {
			warn("A FAULT THAT THE WORKLOAD ASKED FOR MET NO REQUEST in every seed: %s. Compare its pattern with `replay --requests`.", text.Line(text.Clip(order, maxLine)))
		}
	}
	if o := s.operations; o.OK == 0 && (o != engine.Operations{} || s.plan.History.Model != "") {
		warn("NO OPERATION EVER SUCCEEDED, so the history checks prove nothing.")
	}
	if s.incomplete > 0 {
		warn("THE SEARCH FOR AN ORDER OF WRITES GAVE UP in %s, so an anomaly may have been missed. Raise history.max_steps.",
			text.Count(s.incomplete, "seed"))
	}
	if s.unchecked > 0 {
		warn("OPERATIONS WENT UNCHECKED in %s. Set history.model, or call a sim.Model's Check after the last one.",
			text.Count(s.unchecked, "seed"))
	}
	for _, notice := range slices.Concat(s.silentSDKs.notices(s.Hints.BuildTags), s.loops.notices(), s.symptomNotices(), s.leakNotices()) {
		warn("%s", notice)
	}
	return notices
}
