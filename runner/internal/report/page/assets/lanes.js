// The picture of a timeline: a lane for each machine, drawn on a canvas.

const MARGIN = 14;
const AXIS = 24;
/** The opacity of an operation that the filter does not match, and of a fault that the failure does not need. */
const FAINT = 0.3;
/** The tracks of a lane on which each event is drawn as a tick, with their colours. */
const TICK_TRACKS = { admin: "amber", check: "amber", log: "soft", disk: "violet", net: "blue" };
const OUTCOME_TONES = { ok: "teal", fail: "soft", info: "gold", error: "amber", lost: "red", open: "gold" };

class Lanes {
  /** failed is the name of the machine at fault, "" for none, or null if the run passed. blamed are operations. */
  constructor(canvas, trace, failed, blamed) {
    Object.assign(this, { canvas, trace, failed, blamed, from: trace.start, to: trace.end, selected: -1, width: 0 });
    this.context = canvas.getContext("2d");
    this.layOut();
  }

  /** Gives each lane the tracks that it has something for. */
  layOut() {
    let y = AXIS;
    this.lanes = this.trace.data.lanes.map((name, index) => {
      const events = this.trace.tracks[index];
      const lane = { name, index, top: y, tracks: [] };
      const add = (type, height, row) => { lane.tracks.push({ type, y, height, row }); y += height; };
      if (index > 0 || Object.values(events).some((series) => series.at.length > 0)) {
        y += 3;
        if (index > 0 || this.trace.faults[0].length === 0) add("life", 22);
        for (const row of this.trace.faults[index]) add("fault", 18, row);
        for (const row of this.trace.operations[index]) add("history", 13, row);
        for (const row of this.trace.requests[index]) add("request", 13, row);
        for (const kind in TICK_TRACKS) if (events[kind].at.length > 0) add(kind, 12);
        y += 4;
      }
      lane.bottom = y;
      return lane;
    });
    this.height = y;
    this.canvas.style.height = `${y + 2}px`;
  }

  /** The width of the lanes' names. */
  get gutter() { return this.width < 600 ? 84 : 132; }
  get plotWidth() { return Math.max(1, this.width - this.gutter - MARGIN); }
  get ticks() { return timeTicks(this.from, this.to, Math.max(3, this.plotWidth / 90)); }
  x(at) { return this.gutter + (at - this.from) * this.scale; }
  timeAt(x) { return this.from + ((x - this.gutter) / this.plotWidth) * (this.to - this.from); }

  /** Canvas cannot read CSS variables, so an element resolves them. */
  readColours() {
    const probe = this.canvas.parentNode.appendChild(h("span", {}));
    this.colours = {};
    for (const name of ["card", "well", "rule", "ink", "soft", "red", "amber", "gold", "green", "blue", "violet", "teal"]) {
      probe.style.color = `var(--${name})`;
      this.colours[name] = getComputedStyle(probe).color;
    }
    this.font = getComputedStyle(probe).fontFamily;
    probe.remove();
  }

  fill(tone, alpha, x, y, width, height) {
    const left = Math.max(x, 0);
    Object.assign(this.context, { fillStyle: this.colours[tone], globalAlpha: alpha });
    this.context.fillRect(left, y, Math.min(x + width, this.width) - left, height);
  }

  /** Writes as much of text as fits in room, unless that is so little that T150 would pass for T1. */
  write(text, tone, x, y, { room = Infinity, font = "10px", align = "left" } = {}) {
    const c = this.context;
    if (room < 24) return;
    Object.assign(c, { fillStyle: this.colours[tone], globalAlpha: 1, font: `${font} ${this.font}`, textAlign: align, textBaseline: "middle" });
    let shown = plain(clip(text, 300));
    for (let width; (width = c.measureText(shown).width) > room && shown.length > 2; ) {
      shown = clip(shown, Math.max(2, Math.min(shown.length - 1, Math.floor((shown.length * room) / width))));
    }
    if (shown.length >= Math.min(text.length, 6)) c.fillText(shown, x, y);
  }

  draw() {
    const c = this.context;
    this.width = this.canvas.clientWidth;
    if (this.width === 0) return;
    // Browsers refuse a canvas that is much taller than this.
    const ratio = Math.min(devicePixelRatio, 16000 / this.height);
    this.canvas.width = Math.round(this.width * ratio);
    this.canvas.height = Math.round(this.height * ratio);
    c.scale(ratio, ratio);
    this.scale = this.plotWidth / (this.to - this.from);
    if (!this.colours) this.readColours();

    const lanes = this.lanes.filter((lane) => lane.bottom > lane.top);
    for (const lane of lanes) this.drawGutter(lane);
    c.save();
    c.beginPath();
    c.rect(this.gutter - 6, 0, this.width, this.height);
    c.clip();
    for (const [at, label] of this.ticks) {
      this.fill("rule", 0.6, Math.round(this.x(at)), AXIS - 10, 1, this.height);
      if (this.x(at) < this.width - 80) this.write(label, "soft", this.x(at) + 4, AXIS / 2, { font: "11px" });
    }
    for (const lane of lanes) for (const track of lane.tracks) this.drawTrack(lane, track);
    this.drawMessages();
    this.drawRequests();
    for (const lane of lanes) this.drawStrikes(lane);
    this.drawCursors();
    c.restore();
  }

  drawGutter(lane) {
    this.fill("rule", 1, 0, lane.top, this.width, 1);
    const tone = lane.index > 0 && lane.name === this.failed ? "red" : "ink";
    this.write(lane.name || "whole world", tone, 10, lane.top + 14, { room: this.gutter - 22, font: "600 12px" });
    lane.tracks.forEach(({ type, y, height }, i) => {
      if (i > 0 && type !== lane.tracks[i - 1].type) this.write(type, "soft", this.gutter - 12, y + height / 2, { align: "right" });
    });
  }

  drawTrack(lane, track) {
    const { type, y, height } = track;
    if (type === "life") {
      this.drawLives(lane, y);
    } else if (track.row) {
      if (!this.trace.hiddenKinds.has(type)) this.drawSpans(lane, track);
    } else {
      this.eachColumn(this.trace.tracks[lane.index][type], (x, _, events) =>
        this.fill(TICK_TRACKS[type], Math.min(1, 0.55 + 0.1 * Math.log2(events)), x, y + 2, 2, height - 4));
    }
  }

  /** Draws a bar while a process runs, and shades the lane from its end to the next one's start. */
  drawLives(lane, y) {
    this.trace.lives[lane.index].forEach((life, i, lives) => {
      const next = lives[i + 1]?.from ?? life.to;
      if (next < this.from || life.from > this.to) return;
      this.fill("red", 0.09, this.x(life.to), lane.top + 1, (next - life.to) * this.scale, lane.bottom - lane.top - 1);
      this.fill("green", 0.35, this.x(life.from), y + 13, Math.max(1, (life.to - life.from) * this.scale), 6);
      if (life.event >= 0) this.fill("green", 1, this.x(life.from), y + 12, 2, 8);
    });
  }

  /** Calls back for each column, two pixels wide, that has events of a series: with the first, and their number. */
  eachColumn(series, callback) {
    for (let i = lowerBound(series.at, this.from); i < series.at.length && series.at[i] <= this.to; ) {
      const x = Math.floor(this.x(series.at[i]));
      const next = Math.max(i + 1, lowerBound(series.at, this.from + (x + 2 - this.gutter) / this.scale));
      callback(x, series.events[i], next - i);
      i = next;
    }
  }

  drawSpans(lane, { type, y, height, row }) {
    for (let i = lowerBound(row.reach, this.from); i < row.at.length && row.at[i] <= this.to; ) {
      const span = row.spans[i];
      const tone = type === "fault" ? "gold" : this.blamed.includes(span) ? "red" : OUTCOME_TONES[span.label];
      const faint = type === "fault" ? this.isNeedless(span.event) : !this.trace.matches(span.event);
      const left = Math.max(this.x(span.from), 0);
      const width = Math.max(Math.min(this.x(span.to), this.width) - left, 1.5);
      if (span.to >= this.from) {
        const bottom = lane.index === 0 ? this.height : lane.bottom;
        if (type === "fault") this.fill(tone, 0.07, left, y + 1, width, bottom - y - 1);
        this.fill(tone, (width < 6 ? 0.7 : 0.22) * (faint ? FAINT : 1), left, y + 1, width, height - 2);
        this.fill(tone, faint ? FAINT : 1, this.x(span.from), y + 1, 1, height - 2);
        const x = Math.max(left, this.gutter) + 5;
        const label = this.trace.text(span.event).replace(/^invoke | {2}#\S*$/g, "");
        // A fault's label may extend past its bar, up to the next bar.
        const right = type === "fault" ? Math.min(this.x(row.at[i + 1] ?? Infinity), this.width - MARGIN) : left + width;
        this.write(label, faint ? "soft" : "ink", x, y + height / 2 + 0.5, { room: right - x - 3 });
      }
      // Spans that start and end within the pixel just drawn would add nothing.
      const pixel = span.from + 1 / this.scale;
      do i++; while (i < row.at.length && row.at[i] < pixel && row.spans[i].to < pixel);
    }
  }

  /** Draws an arrow for each message, once they are far enough apart to be told from one another. */
  drawMessages() {
    const { at, events } = this.trace.messages;
    const [first, last] = [lowerBound(at, this.from), lowerBound(at, this.to + 1)];
    if (last - first > this.plotWidth / 3) return;
    const level = ({ tracks, top }) => (tracks.find((track) => track.type === "net")?.y ?? top + 6) + 6;
    for (let i = first; i < last; i++) {
      const x = Math.floor(this.x(at[i]));
      const [from, to] = [this.trace.lane(events[i]), this.trace.receiver(events[i])].map((lane) => level(this.lanes[lane]));
      const toward = Math.sign(to - from);
      this.fill("blue", events[i] === this.selected ? 1 : 0.22, x, Math.min(from, to), 1, Math.abs(to - from));
      this.triangle("blue", x + 0.5, to - toward * 4, 2.5, -toward * 5);
    }
  }

  /** Draws an arrow to the callee of each request, and one back. Where there are too many, only lost ones and the selected one get them. */
  drawRequests() {
    const { at, spans } = this.trace.calls;
    const [first, last] = [lowerBound(at, this.from), lowerBound(at, this.to + 1)];
    const crowded = last - first > this.plotWidth / 12;
    let drawn = -Infinity;
    for (const span of spans.slice(first, last)) {
      const [selected, lost, x] = [span.event === this.selected, span.label === "lost", Math.floor(this.x(span.from))];
      const callee = this.lanes[this.trace.callee(span.event)];
      if (callee.index === span.lane || (crowded && !selected && (!lost || x < drawn + 3))) continue;
      drawn = x;
      const bar = this.lanes[span.lane].tracks.find(({ type, row }) => type === "request" && row.spans.includes(span, lowerBound(row.at, span.from)));
      const [near, far, back] = [bar.y + bar.height / 2, callee.top + 19, Math.floor(this.x(span.to))];
      const alpha = selected || lost ? 1 : 0.5;
      this.arrow(OUTCOME_TONES[span.label], alpha, x, near, far);
      if (span.label !== "open") this.arrow(OUTCOME_TONES[span.label], alpha, back, far, lost ? (near + far) / 2 : near, lost);
    }
  }

  /** Draws a vertical arrow. One that is cut ends in a cross. */
  arrow(tone, alpha, x, from, to, cut = false) {
    const toward = Math.sign(to - from);
    this.fill(tone, alpha, x, Math.min(from, to), 1, Math.abs(to - from));
    if (cut) this.write("✕", tone, x + 0.5, to, { font: "600 12px", align: "center" });
    else this.triangle(tone, x + 0.5, to, 3, -toward * 6);
  }

  triangle(tone, x, y, halfWidth, length) {
    const c = Object.assign(this.context, { fillStyle: this.colours[tone], globalAlpha: 1 });
    c.beginPath();
    c.moveTo(x, y);
    c.lineTo(x - halfWidth, y + length);
    c.lineTo(x + halfWidth, y + length);
    c.fill();
  }

  isNeedless(event) { return this.trace.needed.size > 0 && !this.trace.needed.has(event); }

  /** Marks the faults that strike in an instant, and names those that there is room for. */
  drawStrikes(lane) {
    const { faults, tracks, faultLabels } = this.trace;
    const lasting = new Set(faults[lane.index].flatMap((row) => row.spans.map((span) => span.event)));
    const { at, events } = tracks[lane.index].fault;
    // One flag stands for all in its column. It is that of a needed fault, if there is one.
    const columns = new Map();
    for (let i = lowerBound(at, this.from); at[i] <= this.to; i++) {
      const x = 2 * Math.floor(this.x(at[i]) / 2);
      if (!lasting.has(events[i]) && (!columns.has(x) || this.trace.needed.has(events[i]))) columns.set(x, events[i]);
    }
    [...columns.values()].map((event) => [Math.floor(this.x(this.trace.at[event])), event]).forEach(([x, event], i, strikes) => {
      const tone = this.isNeedless(event) ? "soft" : "red";
      this.fill(tone, 0.8, x, lane.top + 4, 1, (lane.index === 0 ? this.height : lane.bottom) - lane.top - 4);
      this.triangle(tone, x + 0.5, lane.top + 12, 4.5, -8);
      const room = (strikes[i + 1]?.[0] ?? this.width - MARGIN) - x - 14;
      this.write(faultLabels.get(event) ?? "fault", tone, x + 9, lane.top + 8, { room, font: "600 10px" });
    });
  }

  drawCursors() {
    for (const span of this.blamed) {
      const { y, height } = this.lanes[span.lane].tracks.find((track) => track.row?.spans.includes(span));
      const [left, right] = [span.from, span.to].map((at) => clamp(this.x(at), 0, this.width + 9));
      Object.assign(this.context, { strokeStyle: this.colours.red, globalAlpha: 1, lineWidth: 2 });
      this.context.strokeRect(left - 3, y - 1, right - left + 6, height + 2);
    }
    if (this.selected >= 0) this.fill("ink", 0.7, Math.floor(this.x(this.trace.at[this.selected])), AXIS, 1, this.height);
    const x = this.x(this.trace.end);
    if (x > this.width) return;
    const tone = this.failed === null ? "green" : "red";
    this.fill(tone, 1, x - 1, 5, 2, this.height);
    this.fill("card", 1, x - 48, 2, 47, AXIS - 4);
    this.write(this.failed === null ? "passes" : "fails", tone, x - 6, AXIS / 2, { align: "right", font: "600 11px" });
  }

  /** Returns the event under a point, or -1. */
  eventAt(x, y) {
    const lane = this.lanes.find((l) => l.top <= y && y < l.bottom);
    if (!lane || x < this.gutter - 6) return -1;
    const track = lane.tracks.find((t) => y < t.y + t.height) ?? lane.tracks.at(-1);
    const at = this.timeAt(x);
    let [best, distance] = [-1, 6 / this.scale];
    for (const kind of track.type === "life" ? ["process", "fault"] : [track.type]) {
      const series = this.trace.tracks[lane.index][kind];
      const after = lowerBound(series.at, at);
      for (const i of [after - 1, after]) {
        if (Math.abs(series.at[i] - at) <= distance) [best, distance] = [series.events[i], Math.abs(series.at[i] - at)];
      }
    }
    const span = track.row?.spans[lowerBound(track.row.at, at) - 1];
    return span && at <= span.to ? span.event : best;
  }
}
