// When a failure became likely: a chart above the timeline's picture, on the same axis, and what it shows in words.

const CHART_HEIGHT = 150;

function describePoint(p) {
  return `${seconds(p.at)}: ${percent(p.chance)} of ${count(p.futures, "future")} fail, between ${percent(p.low)} and ${percent(p.high)}`;
}

class CauseChart {
  constructor(cause, timeline) {
    Object.assign(this, { cause, timeline });
    // The last futures are forked just after the run's last event, which is beyond the axis.
    const timeOf = (p) => Math.min(parseDuration(p.at), timeline.trace.end);
    this.points = cause.points.map((p) => ({ ...p, at: timeOf(p) })).sort((a, b) => a.at - b.at);
    this.jumps = (cause.jumps ?? []).map((jump) => ({ ...jump, from: timeOf(jump.before), at: timeOf(jump.after) }));
    this.needed = (cause.needed ?? []).map((fault) => ({ ...fault, at: parseDuration(fault.at), event: timeline.trace.eventOfFault(fault) }));
    this.picture = svg("svg", { height: CHART_HEIGHT, role: "group", "aria-label": "The chance of failure over time" });
    this.reading = h("span", { class: "reading" });
    this.element = h("div", { class: "chance" },
      h("p", { class: "row" }, h("b", {}, "Chance of this failure"), this.reading), this.picture);
  }

  x(at) { return this.timeline.lanes.x(at); }
  y(share) { return CHART_HEIGHT - 22 - share * (CHART_HEIGHT - 44); }
  inSight({ at }) { return this.timeline.lanes.from <= at && at <= this.timeline.lanes.to; }

  /** Returns the points in sight, and one more wherever the line crosses an edge of the chart. */
  line() {
    const crossing = (at) => {
      const next = this.points.findIndex((p) => p.at > at);
      if (next <= 0) return [];
      const [a, b] = [this.points[next - 1], this.points[next]];
      const between = (key) => a[key] + ((b[key] - a[key]) * (at - a.at)) / (b.at - a.at);
      return [{ at, chance: between("chance"), low: between("low"), high: between("high") }];
    };
    return [...crossing(this.timeline.lanes.from), ...this.points.filter((p) => this.inSight(p)), ...crossing(this.timeline.lanes.to)];
  }

  draw() {
    if (this.timeline.lanes.width === 0) return;
    const line = this.line();
    const along = (list, key) => list.map((p) => `${this.x(p.at)},${this.y(p[key])}`).join(" ");
    this.picture.replaceChildren();
    this.reading.textContent = "";
    make(this.picture, {}, [
      this.grid(),
      svg("g", { class: "tone-blue" },
        svg("polygon", { class: "area", points: `${along(line, "high")} ${along(line.toReversed(), "low")}` }),
        svg("polyline", { class: "line", points: along(line, "chance") })),
      this.jumps.map((jump, i) => this.inSight(jump) && svg("g", { class: "tone-blue" },
        svg("line", { class: "thin dashed", x1: this.x(jump.at), x2: this.x(jump.at), y1: this.y(0), y2: this.y(1) }),
        svg("text", { class: "toned halo", x: this.x(jump.at) - 6, y: this.y(1) + 14, "text-anchor": "end", "font-weight": 600 }, i + 1))),
      this.needed.filter((fault) => this.inSight(fault)).map((fault, i, all) => this.flag(fault, all[i + 1])),
      this.points.filter((p) => this.inSight(p)).map((p) => this.dot(p)),
    ]);
  }

  grid() {
    const { from, to, gutter, plotWidth, ticks } = this.timeline.lanes;
    return [
      [0, 0.5, 1].map((share) => [
        svg("line", { class: "grid", x1: this.x(from), x2: this.x(to), y1: this.y(share), y2: this.y(share) }),
        svg("text", { class: "soft", x: gutter - 12, y: this.y(share) + 4, "text-anchor": "end" }, `${100 * share}%`),
      ]),
      ticks.map(([at, label]) => [
        svg("line", { class: "grid", x1: this.x(at), x2: this.x(at), y1: this.y(1), y2: CHART_HEIGHT }),
        this.x(at) < gutter + plotWidth - 66 && svg("text", { class: "soft", x: this.x(at) + 4, y: CHART_HEIGHT - 6 }, label),
      ]),
    ];
  }

  /** Marks a needed fault, and names it if there is room before the next. */
  flag(fault, next) {
    const x = this.x(fault.at);
    const letters = Math.floor(((next ? this.x(next.at) : this.timeline.lanes.width) - x - 16) / 6.5);
    return svg("g", { class: "needed tone-red", ...this.readable(`Needed: ${fault.note || fault.kind}`, () => this.showFault(fault)) },
      svg("line", { class: "thin", x1: x, x2: x, y1: 14, y2: CHART_HEIGHT }),
      svg("path", { class: "toned", d: `M${x} 15l-5 -9h10z` }),
      letters > 4 && svg("text", { class: "toned", x: x + 9, y: 14 }, clip(`needed: ${fault.kind}`, letters)));
  }

  dot(p) {
    const attributes = this.readable(describePoint(p), () => this.timeline.focusOn(p.at, p.at));
    return svg("circle", { class: "dot toned tone-blue", cx: this.x(p.at), cy: this.y(p.chance), r: 3, ...attributes });
  }

  /** Returns the attributes of a mark that tells its text to the pointer and the keyboard alike. */
  readable(text, action) {
    const read = () => (this.reading.textContent = plain(text));
    return { ...pressable(text, action), onpointerenter: read, onfocus: read };
  }

  showFault({ at, event }) {
    if (event >= 0) this.timeline.goTo(event);
    else this.timeline.focusOn(at, at);
  }

  /** Returns the section that explains the chart. */
  words() {
    const timeButton = (text, onclick) => h("button", { class: "mono", title: "Show in the timeline", onclick }, text);
    return h("section", { class: "cause" },
      h("h3", {}, "When it became likely"),
      h("p", { class: "soft" }, "The chart above the lanes has the share of futures, forked at each moment, that fail in the same way. ",
        "The band is its 95% confidence interval."),
      this.jumps.map((jump, i) => h("div", { class: "more" },
        h("p", { class: "row" }, badge("blue", i + 1),
          h("b", {}, `From ${percent(jump.before.chance)} to ${percent(jump.after.chance)}`),
          timeButton([...new Set([seconds(jump.from), seconds(jump.at)])].join(" to "), () => this.timeline.focusOn(jump.from, jump.at)),
          h("span", { class: "soft" }, jump.between ? count(jump.between, "event") : "no event: a random choice, a delay, or a fault that did not come")),
        jump.events?.map((e) => h("p", { class: "mono" }, h("span", { class: "soft" }, `${e.node || "*"} ${e.kind} `), clip(e.text, 300))))),
      this.cause.stopped && h("p", { class: "hint" }, `The search stopped early: ${this.cause.stopped}.`),
      h("h3", {}, "The faults that it needs"),
      h("p", { class: "soft" }, this.needed.length > 0
        ? "These are enough for the failure, and none can be left out. The timeline draws the others faintly."
        : "None is marked: the failure needs no fault, or the budget ran out before they were found."),
      this.needed.map((fault) => h("p", { class: "needed" },
        timeButton(seconds(fault.at), () => this.showFault(fault)), " ",
        h("code", {}, h("span", { class: "soft" }, `${fault.node || "*"} `), clip(fault.note || fault.kind, 300)))));
  }
}
