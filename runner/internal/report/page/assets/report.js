// The page: a sweep's findings, or one run, opened at the place in its address.

function topBar(label, sections, place) {
  const link = (target) => h("a", {
    href: `#section=${target.id}`, onclick: (e) => {
      if (e.ctrlKey || e.metaKey || e.shiftKey) return; // It opens elsewhere.
      e.preventDefault();
      target.scrollIntoView();
      target.firstChild.focus();
      address.change({ section: target.id });
    },
  }, target.firstChild.textContent);
  return h("header", { class: "top row" },
    h("b", {}, "seedfall"), h("code", { class: "grow" }, label), h("nav", { class: "top row" }, sections.map(link)), themeButton(place.theme));
}

function sweepPage(label, summary, runs, place) {
  const { seeds, passed, failures, status } = summary;
  const [tone, word] = statusWords(status);
  let outcome = `${number(seeds - passed)} of ${count(seeds, "seed")}, with ${count(failures.length, "distinct failure")}`;
  if (failures.length === 0) {
    const others = summary.cases.filter((c) => c.status !== 0).length;
    const but = others > 0 ? `${count(others, "other case")} did not` : "some properties were never met";
    outcome = status === 0 ? count(seeds, "seed") : `every seed passed, but ${but}`;
  }
  const share = (shareTone, part, title) => part > 0 && h("span", { class: `tone-${shareTone}`, title, style: { flexGrow: part } });
  const sections = [failuresSection, casesSection, propertiesSection, utilizationSection, faultsSection]
    .map((f) => f(summary, runs, place)).filter(Boolean);
  document.title = plain(`${word}: ${label}`);
  return [
    topBar(label, sections, place),
    h("h1", {}, h("span", { class: `tone-${tone}` }, word), `: ${outcome}`),
    h("p", { class: "soft" }, `${timeSpan(summary.virtual_seconds)} of virtual time · `,
      count(summary.faults.reduce((sum, f) => sum + f.count, 0), "fault"), " · ",
      count(summary.utilization.curve.at(-1).blocks, "block"), " reached"),
    h("div", { class: "shares", "aria-hidden": true },
      failures.slice(0, 100).map((f) => share(verdictTone(f.verdict), f.count, clip(f.message, 200))), share("pass", passed, "passed")),
    summary.warnings.map((warning) => h("p", { class: "card more" }, badge("amber", "warning"), warning.replace("WARNING:", ""))),
    sections,
  ];
}

function runPage(label, run, place) {
  document.title = plain(`Seed ${run.seed}: ${label}`);
  return [
    topBar(label, [], place),
    h("h1", {}, `Seed ${run.seed}: `, h("span", { class: `tone-${verdictTone(run.verdict)}` }, run.verdict)),
    run.verdict !== "pass" && h("p", {}, headline(run)),
    h("div", { class: "card more" }, runDetails(run, "timeline-0", place, (moved) => address.moveTo(moved)).elements),
  ];
}

function showPage() {
  const { label, summary, runs } = readData("report");
  const place = address.read();
  const main = document.querySelector("main");
  main.replaceChildren();
  make(main, {}, summary ? sweepPage(label, summary, runs ?? [], place) : runPage(label, runs[0], place));
  const sections = [...main.querySelectorAll(":scope > section")];
  const target = sections.find(({ id }) => id === place.section || id in place) ?? main.querySelector(".addressed");
  // Other failures may have been open before a reload, so the offset that the browser remembers can be wrong.
  if (target) history.scrollRestoration = "manual";
  target?.scrollIntoView();
}

addEventListener("DOMContentLoaded", showPage);
addEventListener("hashchange", showPage);
addEventListener("copy", copySelectedEvent);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaintCanvases);
