package engine

import (
	"encoding/json"
	"fmt"
	"math"

	"github.com/seedfall/seedfall/engine/trace"
)

// antithesisOutput is the variable that tells the Antithesis SDK where to write its JSON lines.
const antithesisOutput = "ANTITHESIS_SDK_LOCAL_OUTPUT"

// hearAntithesis takes in one key of a line from the Antithesis SDK. Any that it does not reserve is an event.
func (in *inbox) hearAntithesis(n *node, key string, body json.RawMessage) error {
	put(&in.world.properties.sdkHeard, n.main().binary, true)
	switch key {
	case "antithesis_sdk":
	case "antithesis_setup":
		in.completeSetup(n)
	case "antithesis_assert":
		return in.hearAssertion(n, body)
	case "antithesis_guidance":
		return in.hearGuidance(body)
	default:
		n.Record(trace.Fields{Type: trace.TypeEvent, Name: clip(key, longestName), Details: antithesisDetails(body)})
	}
	return nil
}

func antithesisDetails(raw json.RawMessage) string {
	if text := string(raw); text != "{}" && text != "null" {
		return clip(text, longestDetails)
	}
	return ""
}

func (in *inbox) hearAssertion(n *node, body []byte) error {
	var a struct {
		Message        string
		Hit, Condition bool
		MustHit        bool   `json:"must_hit"`
		Type           string `json:"assert_type"`
		Details        json.RawMessage
		Location       struct {
			File string
			Line int `json:"begin_line"`
		}
	}
	if err := json.Unmarshal(body, &a); err != nil {
		return err
	}
	r := &request{
		Name: clip(a.Message, longestName), Holds: a.Condition, Details: antithesisDetails(a.Details),
		Where: fmt.Sprintf("%s:%d", clip(a.Location.File, longestName), a.Location.Line),
	}
	switch {
	case a.Type == "sometimes":
		r.Kind = Sometimes
	case a.Type == "always" && a.MustHit:
		r.Kind = Always
	case a.Type == "always":
		r.Kind = AlwaysOrUnreachable
	case a.Type == "reachability" && a.MustHit:
		r.Kind, r.Holds = Reachable, true
	case a.Type == "reachability":
		r.Kind, r.Holds = Unreachable, false
	}
	if !a.Hit {
		_, err := in.world.properties.declare(r)
		return err
	}
	return in.observe(n, r)
}

func (in *inbox) hearGuidance(body []byte) error {
	var g struct {
		Message       string
		Hit, Maximize bool
		Type          string          `json:"guidance_type"`
		Data          json.RawMessage `json:"guidance_data"`
	}
	if err := json.Unmarshal(body, &g); err != nil || !g.Hit || g.Data == nil {
		return err
	}
	var score float64
	switch g.Type {
	case "numeric":
		var operands struct{ Left, Right float64 }
		if err := json.Unmarshal(g.Data, &operands); err != nil {
			return err
		}
		if score = operands.Left - operands.Right; !g.Maximize {
			score = operands.Right - operands.Left
		}
	case "boolean":
		var conditions map[string]bool
		if err := json.Unmarshal(g.Data, &conditions); err != nil {
			return err
		}
		for _, holds := range conditions {
			if holds == g.Maximize {
				score++
			}
		}
	default:
		return nil
	}
	score = max(-math.MaxFloat64, min(score, math.MaxFloat64))
	return in.world.properties.guide(clip(g.Message, longestName), Guidance{score, in.world.Now()})
}
