// A timeline: the stretch of time, the filter and the selected event that its picture, list and chart share.

/** The shortest time that the picture can span, in nanoseconds. */
const CLOSEST = 1000;

class Timeline {
  /** place is where to start, as the address has it. moved is called with the new place whenever the user changes it. */
  constructor(id, run, place, moved) {
    const trace = (this.trace = new Trace(readData(id), run.cause?.needed ?? []));
    this.canvas = h("canvas", { tabindex: 0, role: "img", "aria-label": "Timeline. The list after it has the same events." });
    this.tip = h("div", { class: "tip mono", hidden: "" });
    const blamed = blamedOperations(trace, run.evidence);
    this.lanes = new Lanes(this.canvas, trace, run.verdict === "pass" ? null : run.node, blamed);
    this.list = new EventList(id, trace, (event) => this.select(event));
    this.box = new SelectionBox(trace, run.debug);
    this.chart = run.cause?.points?.length > 0 ? new CauseChart(run.cause, this) : null;
    this.status = h("span", { class: "view" });
    this.moved = moved;
    this.firstSelected = blamed[0]?.event ?? -1;
    this.restore(place);

    this.element = h("div", { class: "timeline" },
      toolbar(this), this.chart?.element, h("div", { class: "stage" }, this.canvas, this.tip), this.list.element, this.box.element,
      h("div", { class: "hint row" }, h("span", { class: "status" }, this.status, this.caveat(), run.debug && " Select one to debug there."), keyHints()));
    followKeys(this);
    followPointer(this);
    new ResizeObserver(() => this.draw()).observe(this.canvas);
    this.canvas.addEventListener("themechange", () => { this.lanes.colours = null; this.lanes.draw(); });
  }

  /** The place has only what differs from a timeline that was just opened. */
  get place() {
    const { from, to, selected } = this.lanes;
    const zoomed = from > this.trace.start || to < this.trace.end;
    return {
      ...(zoomed && { from: exactTime(from), to: exactTime(to) }),
      ...(selected !== this.firstSelected && { event: selected < 0 ? "none" : selected }),
      filter: this.query, hide: [...this.hiddenKinds].join(" "),
    };
  }

  /** Ignores whatever makes no sense. */
  restore({ from = "", to = "", event, filter = "", hide = "" }) {
    const { trace, lanes } = this;
    this.query = filter;
    this.hiddenKinds = new Set(hide.split(" ").filter((kind) => trace.data.kinds.includes(kind)));
    if (filter || hide) trace.filter(this.hiddenKinds, filter);
    lanes.selected = event === undefined ? this.firstSelected : indexIn(event, trace.length);
    const [start, end] = [from, to].map(parseDuration);
    if (start < end) this.frame(start, end);
  }

  caveat() {
    const { tail, dropped } = this.trace.data;
    if (tail) return " Only the last events of each kind are here; the command prints them all.";
    return dropped > 0 && ` ${count(dropped, "earlier event")} are left out; the command prints them all.`;
  }

  /** Brings every part up to date. */
  draw() {
    const { lanes, trace, list } = this;
    this.tip.hidden = true;
    lanes.draw();
    this.chart?.draw();
    list.update(lanes.selected);
    list.follow(lanes.from, lanes.to);
    this.box.show(lanes.selected);
    this.status.textContent = `${seconds(lanes.from)} to ${seconds(lanes.to)} · ${count(trace.length, "event")} in all` +
      (trace.shown.length < trace.length ? `, of which ${number(trace.shown.length)} match.` : ".");
  }

  changed() {
    this.draw();
    this.moved(this.place);
  }

  /** Sets the stretch in sight, as far as the run allows. */
  frame(from, to) {
    const { start, end } = this.trace;
    const length = clamp(Math.round(to - from), CLOSEST, end - start);
    this.lanes.from = clamp(Math.round(from), start, end - length);
    this.lanes.to = this.lanes.from + length;
  }

  view(from, to) {
    this.frame(from, to);
    this.changed();
  }

  fit() { this.view(this.trace.start, this.trace.end); }

  /** Zooms around a time: by default that of the selected event if it is in sight, or else the middle. */
  zoom(factor, around) {
    const { from, to, selected } = this.lanes;
    const at = this.trace.at[selected];
    around ??= from <= at && at <= to ? at : (from + to) / 2;
    factor = Math.max(factor, CLOSEST / (to - from));
    this.view(around - (around - from) * factor, around + (to - around) * factor);
  }

  /** Moves by a share of what is in sight. */
  pan(share) {
    const { from, to } = this.lanes;
    this.view(from + share * (to - from), to + share * (to - from));
  }

  /** Shows a stretch with some room around it, for the pictures that point into the timeline, and selects an event. */
  focusOn(from, to, event = -1) {
    const room = Math.max((to - from) / 4, 1e6);
    this.frame(from - room, to + room);
    this.goTo(event >= 0 ? event : Math.min(lowerBound(this.trace.at, from), this.trace.length - 1));
  }

  /** Selects an event from elsewhere in the page, and brings the reader along. */
  goTo(event) {
    this.select(event);
    this.canvas.focus();
  }

  /** -1 selects nothing. */
  select(event) {
    const { from, to } = this.lanes;
    const at = this.trace.at[event];
    this.lanes.selected = event;
    if (at < from || at > to) this.frame(at - (to - from) / 2, at + (to - from) / 2);
    this.changed();
    this.list.uncover(this.box.element);
  }

  /** Goes through every fault, whatever the filter. */
  seekFault(direction) {
    const { selected } = this.lanes;
    const faults = this.trace.faultEvents;
    const found = direction > 0 ? faults.find((e) => e > selected) : faults.findLast((e) => selected < 0 || e < selected);
    if (found !== undefined) this.select(found);
  }

  /** A selected event that no longer matches is let go, or it would pass for a match. */
  filter(query) {
    const { trace, lanes } = this;
    this.query = query;
    trace.filter(this.hiddenKinds, query);
    if (trace.shown[lowerBound(trace.shown, lanes.selected)] !== lanes.selected) lanes.selected = -1;
    this.changed();
  }
}
