// A run's events, indexed so that the cost of drawing depends on the number of pixels, not of events.

/** The most rows that a lane gives to spans that overlap. */
const MOST_ROWS = 8;

class Trace {
  /** needed are the faults that the failure cannot do without, if those are known. */
  constructor(data, needed) {
    this.data = data;
    this.length = data.delay?.length ?? 0;
    this.at = new Float64Array(this.length);
    for (let i = 0, now = 0; i < this.length; i++) this.at[i] = now += data.delay[i];
    this.start = data.tail && this.length > 0 ? this.at[0] : 0;
    this.end = Math.max(data.end, this.start + 1000);
    this.counts = data.kinds.map(() => 0);
    this.faultEvents = [];
    for (let i = 0; i < this.length; i++) {
      this.counts[data.kind[i]]++;
      if (this.kind(i) === "fault") this.faultEvents.push(i);
    }

    const inLane = (spans) => {
      const groups = data.lanes.map(() => []);
      for (const span of spans ?? []) groups[span.lane].push(span);
      return groups;
    };
    this.lives = inLane(data.lives);
    this.faults = inLane(data.faults?.filter((fault) => fault.to > fault.from)).map(packRows);
    this.operations = inLane(data.operations).map(packRows);
    this.requests = inLane(data.requests).map(packRows);
    this.faultLabels = new Map(data.faults?.map((fault) => [fault.event, fault.label]));
    this.needed = new Set(needed.map((fault) => this.eventOfFault(fault)));
    this.filter(new Set(), "");
  }

  kind(i) { return this.data.kinds[this.data.kind[i]]; }
  lane(i) { return this.data.lane[i]; }
  node(i) { return this.data.lanes[this.lane(i)] || "*"; }
  text(i) { return this.data.texts[this.data.text[i]]; }

  /** Returns the lane that an event sends to, or 0. */
  receiver(i) { return this.kind(i) === "net" ? this.data.receiver[this.data.text[i]] : 0; }

  /** Returns the lane that a request was sent to. */
  callee(i) { return this.data.receiver[this.data.text[i]]; }

  /** Returns an event as a line of text. */
  line(i) { return `${seconds(this.at[i])}  ${this.node(i)}  ${this.kind(i)}  ${this.text(i)}`; }

  /** Returns the event of one of the run's faults, or -1 if the trace does not reach back to it. */
  eventOfFault({ at, kind, node = "" }) {
    const from = parseDuration(at);
    return this.data.faults?.find((span) => span.from === from && span.label === kind && this.data.lanes[span.lane] === node)?.event ?? -1;
  }

  /**
   * Chooses the events to show. shown has those that match, messages those of them that send, and calls the spans of
   * their requests. tracks[lane][kind] has them for the picture, where a query takes no fault away: faults are what the
   * other events are read against.
   */
  filter(hiddenKinds, query) {
    const { lanes, kinds, lane } = this.data;
    const series = () => ({ at: [], events: [] });
    const add = (to, i) => { to.at.push(this.at[i]); to.events.push(i); };
    this.hiddenKinds = hiddenKinds;
    this.matches = queryTest(this, query);
    this.shown = [];
    this.messages = series();
    this.tracks = lanes.map(() => Object.fromEntries(kinds.map((name) => [name, series()])));
    for (let i = 0; i < this.length; i++) {
      const kind = this.kind(i);
      if (hiddenKinds.has(kind)) continue;
      const matches = this.matches(i);
      if (matches || kind === "fault") add(this.tracks[lane[i]][kind], i);
      if (!matches) continue;
      this.shown.push(i);
      if (this.receiver(i) > 0 && this.receiver(i) !== lane[i]) add(this.messages, i);
    }
    const spans = hiddenKinds.has("request") ? [] : (this.data.requests ?? []).filter((span) => this.matches(span.event));
    this.calls = { spans, at: spans.map((span) => span.from) };
  }
}

/** Lays spans, which are in order of their starts, on rows. Each row has its spans, and reach: the furthest end so far. */
function packRows(spans) {
  const rows = [];
  for (const span of spans) {
    let row = rows.find((r) => r.reach.at(-1) <= span.from);
    if (!row && rows.length < MOST_ROWS) rows.push((row = { spans: [], at: [], reach: [] }));
    row ??= rows.reduce((a, b) => (b.reach.at(-1) < a.reach.at(-1) ? b : a));
    row.spans.push(span);
    row.at.push(span.from);
    row.reach.push(Math.max(span.to, row.reach.at(-1) ?? 0));
  }
  return rows;
}
