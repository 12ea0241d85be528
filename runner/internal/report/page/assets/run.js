// One run: its headline, its command, its timeline and its evidence.

function verdictTone(verdict) {
  return verdict === "pass" || verdict === "fail" ? verdict : "amber";
}

function headline({ node, message, where, verdict }) {
  return [
    node && h("span", { class: "soft" }, `${node}: `), h("b", {}, clip(message || verdict, 300)),
    where && h("code", { class: "soft" }, ` ${clip(where, 200)}`),
  ];
}

/** place and moved are as for a Timeline. Returns the timeline, and the elements of the whole. */
function runDetails(run, id, place, moved) {
  const timeline = new Timeline(id, run, place, moved);
  const more = (title, text, open) => text && h("details", { class: "more", ...(open && { open: "" }) },
    h("summary", {}, title), h("pre", { tabindex: 0 }, text));
  const [storyTitle, ...story] = run.story.split("\n");
  const elements = [
    commandLine("Replay", run.command),
    timeline.element,
    run.evidence && evidencePicture(run.evidence, timeline),
    timeline.chart?.words(),
    more("Explanation", run.explanation, !run.evidence),
    more(storyTitle.replace(/:$/, ""), story.join("\n"), true),
    more("Goroutines", run.stack, run.class === "panic"),
  ];
  return { timeline, elements };
}
