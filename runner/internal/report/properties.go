package report

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/input/catalog"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// This file judges properties over a whole sweep. No single seed can show that a property never ran or never held.

// maxUnmet bounds each list of properties.
const maxUnmet = 30

type propertyKey struct {
	kind    engine.PropertyKind
	message string
}

// property is what all seeds together have shown of one property.
type property struct {
	propertyKey
	where string
	// listed is whether a catalog has it, and own whether the catalog places it in the user's own code.
	listed, own bool
	ran, held   bool
	// off is whether it is an assertion of the Antithesis SDK, in a program whose build tags turn that off.
	off bool
}

// guestReports is what guests have reported over a sweep.
type guestReports struct {
	plan       *plan.Plan
	properties map[propertyKey]*property
	// cataloged is whether any binary has a catalog, and ownFiles has the user's files from all of them.
	cataloged  bool
	ownFiles   []string
	operations engine.Operations
	unchecked  int
	incomplete int
	setUp      bool
	sentUDP    bool
	silentSDKs silentSDKs
	loops      loops
}

// Expect tells the Summary, before any result, what the sweep is meant to test.
func (s *Summary) Expect(p *plan.Plan, catalogs []*catalog.Catalog) {
	s.plan, s.cataloged = p, len(catalogs) > 0
	for _, c := range catalogs {
		s.ownFiles = append(s.ownFiles, c.Own...)
		s.silentSDKs.expect(c)
		for _, e := range c.Entries {
			p := s.property(e.Kind, e.Message)
			if p.off = p.off || e.Off; !p.listed || !p.own && !e.ThirdParty {
				p.where, p.listed, p.own = e.Where, true, !e.ThirdParty
			}
		}
	}
}

func (t *guestReports) property(kind engine.PropertyKind, message string) *property {
	key := propertyKey{kind, message}
	if t.properties == nil {
		t.properties = map[propertyKey]*property{}
	}
	if t.properties[key] == nil {
		t.properties[key] = &property{propertyKey: key}
	}
	return t.properties[key]
}

func (t *guestReports) count(r *engine.Result) {
	for _, seen := range r.Properties {
		p := t.property(seen.Kind, seen.Message)
		p.ran, p.held = p.ran || seen.Ran, p.held || seen.Held
		if !p.listed && seen.Where != "" && (p.where == "" || seen.Where < p.where) {
			p.where = seen.Where
		}
	}
	t.setUp, t.sentUDP = t.setUp || r.SetupComplete, t.sentUDP || r.SentUDP
	t.silentSDKs.add(r)
	t.loops.add(r)
	if o := r.Operations; o != nil {
		t.operations.OK += o.OK
		t.operations.Fail += o.Fail
		t.operations.Info += o.Info
		if !o.Checked && r.Verdict == engine.Pass {
			t.unchecked++
		}
		if o.Incomplete && r.Verdict == engine.Pass {
			t.incomplete++
		}
	}
}

// shortfall returns "never ran" or "never held" if the sweep left a property untested, and otherwise "".
func (p *property) shortfall() string {
	switch {
	case p.off && !p.ran:
		return "never ran"
	case p.kind == engine.AlwaysOrUnreachable || p.kind == engine.Unreachable:
	case !p.ran:
		return "never ran"
	case !p.held && p.kind != engine.Always: // An Always that did not hold has already failed its seed.
		return "never held"
	}
	return ""
}

// isOwn reports whether a property is in the user's own code. With no catalog, all are taken to be.
func (t *guestReports) isOwn(p *property) bool {
	if p.listed || !t.cataloged {
		return p.own || !t.cataloged
	}
	file := p.where[:max(strings.LastIndexByte(p.where, ':'), 0)]
	return slices.Contains(t.ownFiles, strings.TrimPrefix(file, "./"))
}

// matches reports whether a message matches a pattern of properties.waive, in which * stands for any text.
func matches(pattern, message string) bool {
	expression := strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "")), `\*`, ".*")
	matched, _ := regexp.MatchString("(?s)^"+expression+"$", message) // A pattern too big to compile matches nothing.
	return matched
}

// PropertyStatus is the state of one property at the end of a sweep.
type PropertyStatus struct {
	Kind           engine.PropertyKind
	Message, Where string
	// Shortfall is "never ran", "never held" or "". It fails the sweep unless Excuse is "waived" or "third party".
	Shortfall, Excuse string
}

// PropertyStatuses lists the properties in order of message, with those that never ran.
func (t *guestReports) PropertyStatuses() (list []PropertyStatus) {
	var waivers []string
	if t.plan != nil {
		waivers = t.plan.Properties.Waive
	}
	for _, p := range slices.SortedFunc(maps.Values(t.properties), func(a, b *property) int {
		return cmp.Or(cmp.Compare(a.message, b.message), cmp.Compare(a.kind, b.kind))
	}) {
		s := PropertyStatus{Kind: p.kind, Message: p.message, Where: p.where, Shortfall: p.shortfall()}
		switch {
		case s.Shortfall == "":
		case slices.ContainsFunc(waivers, func(pattern string) bool { return matches(pattern, p.message) }):
			s.Excuse = "waived"
		case !t.isOwn(p):
			s.Excuse = "third party"
		}
		list = append(list, s)
	}
	return list
}

// unmet returns a line for each property that falls short: those that fail the sweep, and those that are excused.
func (t *guestReports) unmet() (failing, excused []string) {
	for _, s := range t.PropertyStatuses() {
		line := text.Line(fmt.Sprintf("%s: %s %q, at %s", s.Shortfall, s.Kind, text.Clip(s.Message, maxLine), text.Clip(s.Where, maxLine)))
		if s.Excuse != "" {
			excused = append(excused, line+" ("+s.Excuse+")")
		} else if s.Shortfall != "" {
			failing = append(failing, line)
		}
	}
	return failing, excused
}

func shortList(lines []string) string {
	if len(lines) > maxUnmet {
		lines = append(lines[:maxUnmet:maxUnmet], fmt.Sprintf("and %d more", len(lines)-maxUnmet))
	}
	return strings.Join(lines, "\n")
}

// unmetText lists the properties that fail the sweep, or returns "".
func (t *guestReports) unmetText() string {
	failing, _ := t.unmet()
	if len(failing) == 0 {
		return ""
	}
	var waivers []string
	for _, s := range t.PropertyStatuses() {
		if s.Shortfall != "" && s.Excuse == "" && len(waivers) < maxUnmet {
			waivers = append(waivers, waiverOf(s.Message))
		}
	}
	return shortList(failing) + "\nRun more seeds, or make the workload reach them. If they belong to a mode that this config does not use, add to it:\n" +
		"  properties: { waive: [" + strings.Join(slices.Compact(waivers), ", ") + "] },  // A * matches any text."
}

// waiverOf returns a jsonnet string that matches a message. A * stands for whatever is too long or would not print.
func waiverOf(message string) string {
	var b strings.Builder
	for _, r := range message {
		if b.Len() >= maxLine {
			b.WriteByte('*')
			break
		}
		if r == utf8.RuneError || !strconv.IsPrint(r) {
			r = '*'
		}
		b.WriteRune(r)
	}
	return strconv.Quote(b.String())
}

// footer returns the end of a sweep's report: unmet properties, totals and warnings.
func (s *Summary) footer() string {
	failing, excused := s.unmet()
	var totals []string
	if n := len(s.properties); n > 0 && len(s.failures) == 0 {
		totals = append(totals, fmt.Sprintf("properties: %d of %d met", n-len(failing)-len(excused), n))
	}
	if o := s.operations; o != (engine.Operations{}) {
		totals = append(totals, fmt.Sprintf("operations: %d ok, %d failed, %d of unknown outcome", o.OK, o.Fail, o.Info))
	}
	return Paragraphs(s.unmetText(), strings.Join(totals, "\n"), shortList(excused), strings.Join(s.Notices(), "\n"), s.leaksText())
}

// Unmet has a line for each property that fails the sweep because it never ran or never held.
func (s *Summary) Unmet() []string {
	failing, _ := s.unmet()
	return failing
}
