// Pictures of why a history is wrong: an order that gets stuck, or a cycle of transactions.

/** Choosing an operation in the picture shows it in the timeline. */
function evidencePicture(evidence, timeline) {
  const point = (op) => timeline.focusOn(op.from, Number.isFinite(op.to) ? op.to : op.from, spanOf(timeline.trace, op)?.event);
  return h("section", { class: "evidence" }, evidence.stuck ? orderPicture(evidence, point) : anomalyPicture(evidence, point));
}

/** Returns an operation with its times as numbers. It ends at Infinity if its outcome is unknown. */
function timed(operation) {
  const from = parseDuration(operation.call);
  return { ...operation, from, to: operation.outcome === "info" ? Infinity : parseDuration(operation.return ?? "") };
}

/** Returns the span of a trace that is an operation, if the trace has it. Only a name tells apart two with the same times. */
function spanOf(trace, op) {
  const alike = (trace.data.operations ?? []).filter((span) => op.from === span.from && (op.to === span.to || op.to === Infinity));
  return alike.find((span) => trace.text(span.event).startsWith(`invoke ${op.name} `)) ?? alike[0];
}

/** Returns the spans of a trace that are the operations at fault. */
function blamedOperations(trace, evidence) {
  const culprits = evidence?.stuck ? [evidence.stuck] : (evidence?.transactions ?? []);
  return culprits.map((op) => spanOf(trace, timed(op))).filter(Boolean);
}

function orderPicture(evidence, point) {
  const [ordered, concurrent] = [evidence.ordered ?? [], evidence.concurrent ?? []].map((list) => list.map(timed));
  const stuck = timed(evidence.stuck);
  const rows = [
    ...ordered.map((op) => ({ ...op, tone: "teal", note: `leaves ${op.state}` })),
    { ...stuck, tone: "red", note: `impossible when the state is ${stuck.state}` },
    ...concurrent.map((op) => ({ ...op, tone: "soft", note: "under way, but no help" })),
  ];
  // Only the order of calls and returns matters, so they are spaced evenly.
  const moments = [...new Set(rows.flatMap((op) => [op.from, op.to]))].sort((a, b) => a - b);
  const [width, left, right, step] = [1180, 250, 880, 24];
  const x = (at) => left + (moments.indexOf(at) / Math.max(1, moments.length - 1)) * (right - left);
  const y = (row) => 16 + row * step;

  // Each operation of the order takes effect at one point, after that of the one before and within its own bar.
  let effect = left;
  const effects = rows.slice(0, ordered.length + 1).map((op, row) => {
    effect = Math.max(effect, Math.min(Math.max(effect, x(op.from)) + 8, x(op.to) - 2));
    return [effect, y(row)];
  });
  const picture = svg("svg", { viewBox: `0 0 ${width} ${y(rows.length) - 6}`, role: "group", "aria-label": "Operations in their order" },
    rows.map((op, row) => svg("g", { class: `tone-${op.tone}`, ...pressable(`${op.text}, ${op.note}`, () => point(op)) },
      svg("title", {}, `${op.text}, ${op.note} (${op.name} of the history; called at ${seconds(op.from)})`),
      svg("line", { class: "grid", x1: left - 8, x2: right + 8, y1: y(row), y2: y(row) }),
      svg("text", { class: op.tone === "red" ? "mono toned" : "mono", x: left - 14, y: y(row) + 4, "text-anchor": "end" }, clip(op.text, 32)),
      svg("rect", { class: op.to === Infinity ? "box dashed" : "box", x: x(op.from), y: y(row) - 8, width: Math.max(3, x(op.to) - x(op.from)), height: 16, rx: 4 }),
      svg("text", { class: op.tone === "red" ? "toned" : "soft", x: right + 16, y: y(row) + 4 }, clip(op.note, 46)))),
    svg("g", { class: "tone-teal", "pointer-events": "none" },
      svg("polyline", { class: "thin", points: effects.slice(0, -1).join(" ") }),
      effects.slice(0, -1).map(([cx, cy]) => svg("circle", { class: "toned", cx, cy, r: 3.5 }))),
    svg("g", { class: "tone-red", "pointer-events": "none" },
      svg("polyline", { class: "thin dashed", points: effects.slice(-2).join(" ") }),
      svg("path", { class: "line", d: `M${effects.at(-1)}m-4-4l8 8m0-8l-8 8` })));
  const start = evidence.omitted ? `After ${count(evidence.omitted, "earlier operation")} the state is` : "The state starts as";
  return [
    h("h3", {}, "No order explains the operations", evidence.key && [" on key ", h("code", {}, evidence.key)]),
    h("p", { class: "soft" }, "Each bar runs from a call to its return. The line is the longest order that works. ",
      `${start} `, h("code", {}, evidence.initial), "."),
    h("div", { class: "picture wide" }, picture),
  ];
}

function anomalyPicture(evidence, point) {
  const transactions = (evidence.transactions ?? []).map(timed);
  const cycle = evidence.cycle ?? [];
  const lines = transactions.map((txn, i) => h("li", {},
    h("button", { title: "Show in the timeline", onclick: () => point(txn) }, txn.name), " ",
    txn.outcome !== "ok" && [badge("amber", txn.outcome), " "], h("code", {}, txn.text),
    cycle[i] && h("p", {}, badge(edgeTone(cycle[i].kind), cycle[i].kind), ` before ${cycle[i].to}: ${cycle[i].text}`)));
  return [
    h("h3", {}, `${evidence.anomaly}: `, cycle.length > 0 ? "each transaction must come before the next" : "these transactions show it"),
    anomalyTerms(evidence.anomaly, cycle),
    h("div", { class: "pair" }, cycle.length > 0 && cyclePicture(transactions, cycle, point), h("ol", {}, lines)),
  ];
}

/** Draws transactions on a ring, with an arc from each to the next. */
function cyclePicture(transactions, cycle, point) {
  const radius = Math.max(84, transactions.length * 19);
  const size = 2 * radius + 64;
  const turn = (2 * Math.PI) / transactions.length;
  const clearance = 33 / radius;
  const place = (angle) => [-radius * Math.cos(angle), -radius * Math.sin(angle)];
  const edges = cycle.map((edge, i) => {
    const [from, to] = [i * turn + clearance, (i + 1) * turn - clearance];
    const [x, y] = place((from + to) / 2);
    return svg("g", { class: `tone-${edgeTone(edge.kind)}` },
      svg("title", {}, edge.text),
      svg("path", { class: "line", d: `M${place(from)}A${radius} ${radius} 0 0 1 ${place(to - 5 / radius)}` }),
      svg("path", { class: "toned", d: "M0 0l-10 -5v10z", transform: `translate(${place(to)}) rotate(${((to - 5 / radius) * 180) / Math.PI - 90})` }),
      svg("text", { class: "toned halo", x, y: y + 4, "text-anchor": "middle", "font-weight": 600 }, edge.kind));
  });
  const nodes = transactions.map((txn, i) => svg("g", {
    class: "tone-teal", transform: `translate(${place(i * turn)})`, ...pressable(`${txn.name}: ${txn.text}`, () => point(txn)),
  },
    svg("title", {}, txn.text),
    svg("circle", { class: "box", r: 27 }),
    svg("text", { y: 4, "text-anchor": "middle", "font-weight": 600 }, txn.name)));
  return svg("svg", {
    viewBox: `${-size / 2} ${-size / 2} ${size} ${size}`, style: { maxHeight: `${size}px` },
    role: "group", "aria-label": `A cycle of ${count(transactions.length, "transaction")}`,
  }, edges, nodes);
}
