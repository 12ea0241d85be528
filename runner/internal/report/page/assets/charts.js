// Charts of what seeds have reached.

/** Returns a chart's frame and its scales. Ticks are [value, label], and position maps an x value onto 0 to 1. */
function chartFrame({ label, width, height, xTicks, yTicks, position, bottom = 0, top }) {
  const [left, right, above, below] = [52, 24, 12, 24];
  const x = (value) => left + position(value) * (width - left - right);
  const y = (value) => height - below - ((value - bottom) / (top - bottom)) * (height - above - below);
  const element = svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label },
    yTicks.map(([value, text]) => [
      svg("line", { class: "grid", x1: left, x2: width - right, y1: y(value), y2: y(value) }),
      svg("text", { class: "soft", x: left - 8, y: y(value) + 4, "text-anchor": "end" }, text),
    ]),
    xTicks.map(([value, text]) => svg("text", { class: "soft", x: x(value), y: height - 6, "text-anchor": "middle" }, text)));
  return { element, x, y };
}

/** Charts one total of a utilization's curve against seeds, on a logarithmic axis. */
function growthChart(curve, key, title, tone) {
  const last = curve.at(-1);
  const span = Math.log(Math.max(last.seeds, 2));
  const position = (seeds) => Math.log(seeds) / span;
  const xTicks = [];
  for (let power = 1; power < last.seeds; power *= 10) {
    for (const seeds of last.seeds > 2000 ? [power] : [power, 2 * power, 5 * power]) {
      if (position(seeds) < 0.92 && seeds < last.seeds) xTicks.push([seeds, number(seeds)]);
    }
  }
  xTicks.push([last.seeds, number(last.seeds)]);
  // The first seed reaches most of what any does, so the axis starts near there.
  const start = curve[0].seeds === 1 ? curve[0][key] : 0;
  const room = Math.max(1, (last[key] - start) / 6);
  const [bottom, top] = [Math.max(0, start - room), last[key] + room];
  const { element, x, y } = chartFrame({
    label: `${title}: ${number(last[key])} after ${count(last.seeds, "seed")}`, width: 580, height: 170, xTicks, position, bottom, top,
    yTicks: roundTicks(bottom, top, 5).values.map((value) => [value, number(value)]),
  });
  const steps = `M${x(1)} ${y(start)}` + curve.map((point) => `H${x(point.seeds)}V${y(point[key])}`).join("");
  element.append(svg("g", { class: `tone-${tone}` },
    svg("path", { class: "area", d: `${steps}V${y(bottom)}H${x(1)}Z` }),
    svg("path", { class: "line", d: steps }),
    svg("circle", { class: "toned", cx: x(last.seeds), cy: y(last[key]), r: 3.5 })));
  return scroller("", title,
    h("h3", {}, title, h("span", { class: "soft" }, ` · ${number(last[key])}, against seeds run`)), element);
}
