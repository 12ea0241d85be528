// The sections of a sweep's page, apart from its failures.

const ANSWERS = {
  yes: ["blue", "Yes."],
  slowly: ["blue", "Yes, but slowly."],
  unlikely: ["green", "Probably not."],
  fix_first: ["red", "Fix these failures first."],
};

/** Returns the tone and the word for an exit status. */
function statusWords(status) {
  return { 0: ["pass", "Passed"], 1: ["fail", "Failed"] }[status] ?? ["amber", "No answer"];
}

function section(title, ...content) {
  return h("section", { id: title.toLowerCase() }, h("h2", { tabindex: -1 }, title), content);
}

function casesSection({ cases }) {
  return cases.length > 0 && section("Cases", cases.map(({ name, status, text }) => h("details", { class: "failure card", ...(status !== 0 && { open: "" }) },
    h("summary", {}, badge(...statusWords(status)), h("b", {}, name)), h("div", {}, h("pre", { tabindex: 0 }, text)))));
}

function propertiesSection({ properties, seeds }) {
  const standing = (p) => {
    if (p.failed > 0) return { rank: 0, tone: "red", words: `failed in ${count(p.failed, "seed")}` };
    if (p.excuse) return { rank: 2, tone: "soft", words: `${p.shortfall} (${p.excuse})` };
    return p.shortfall ? { rank: 1, tone: "red", words: p.shortfall } : { rank: 3, tone: "green", words: "met" };
  };
  const rows = properties.map((p) => ({ ...p, ...standing(p) })).sort((a, b) => a.rank - b.rank).map((p) => [
    badge(p.tone, p.words), p.kind.replaceAll("_", " "),
    [p.message, " ", h("code", { class: "soft" }, p.where)], number(p.ran), number(p.held), meter("green", p.held / seeds),
  ]);
  return rows.length > 0 && section("Properties",
    scroller("card", "Properties", table(["Result", "Kind", "Property", "#Ran in", "#Held in", "Of all seeds"], rows)));
}

function faultsSection({ faults, seeds, unsupported = {} }) {
  const rows = faults.map((f) => [
    [h("code", {}, f.kind), f.count === 0 && [" ", badge("amber", "configured, but never fired")]],
    number(f.count), (f.count / seeds).toFixed(f.count < seeds ? 2 : 1), number(f.seeds), meter("gold", f.seeds / seeds),
  ]);
  const calls = Object.entries(unsupported).map(([call, times]) => [h("code", {}, call), number(times)]);
  return section("Faults", scroller("card", "Faults",
    rows.length > 0 ? table(["Kind", "#Fired", "#Per seed", "#In seeds", "Of all seeds"], rows) : "No fault fired.",
    calls.length > 0 && [h("h3", {}, "Calls that the simulator lacks"), table(["Call", "#Times"], calls)]));
}

function utilizationSection({ utilization: { answer, reason, curve } }) {
  const [tone, words] = ANSWERS[answer];
  return section("Utilization", h("div", { class: "card" },
    h("p", { class: "soft" }, "Would more seeds help?"),
    h("p", { class: `answer tone-${tone}` }, words), h("p", {}, reason),
    h("div", { class: "pair" },
      growthChart(curve, "blocks", "Basic blocks reached", "blue"), growthChart(curve, "signals", "Signals seen", "violet")),
    h("p", { class: "hint" }, "Blocks are those outside the standard library. ",
      "A signal is a property that held, a kind of fault that fired, or a distinct failure.")));
}
