package page

// Packed is a Run together with its timeline, for sending to another process as JSON. A Run's own JSON leaves the
// timeline out.
type Packed struct {
	Run      *Run      `json:"run"`
	Timeline *timeline `json:"timeline"`
}

// Pack packs a Run that has no Shrunk.
func (r *Run) Pack() *Packed { return &Packed{r, r.timeline} }

// Unpack undoes Pack.
func (p *Packed) Unpack() *Run {
	run := *p.Run
	run.timeline = p.Timeline
	return &run
}
