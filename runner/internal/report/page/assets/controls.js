// What drives a timeline: its toolbar, the keyboard and the pointer.

const KEY_HINTS = [["+ −", "zoom"], ["← →", "pan"], ["↑ ↓", "events"], ["[ ]", "faults"], ["0", "fit"], ["/", "filter"]];

function toolbar(timeline) {
  const { trace, hiddenKinds } = timeline;
  const toggle = (kind, events) => h("button", {
    class: `tone-${kind}`, "aria-pressed": !hiddenKinds.has(kind), onclick: ({ currentTarget }) => {
      if (!hiddenKinds.delete(kind)) hiddenKinds.add(kind);
      currentTarget.setAttribute("aria-pressed", !hiddenKinds.has(kind));
      timeline.filter(timeline.query);
    },
  }, kind, " ", h("span", { class: "soft" }, number(events)));
  const button = (text, label, onclick) => h("button", { title: label, "aria-label": label, onclick }, text);
  const faultButton = (text, label, direction) =>
    Object.assign(button(text, label, () => timeline.seekFault(direction)), { disabled: trace.faultEvents.length === 0 });
  return h("div", { class: "row" },
    trace.data.kinds.map((kind, i) => trace.counts[i] > 0 && toggle(kind, trace.counts[i])),
    h("span", { class: "row tools" }, searchBox(timeline),
      faultButton("‹ fault", "Previous fault", -1), faultButton("fault ›", "Next fault", 1),
      button("−", "Zoom out", () => timeline.zoom(2)), button("+", "Zoom in", () => timeline.zoom(0.5)),
      button("Fit", "Fit the whole run", () => timeline.fit())));
}

function searchBox(timeline) {
  const box = h("input", {
    type: "search", placeholder: "Filter: words, kind, 1.2s..2s", "aria-label": "Filter events",
    title: "Every word must match: a text, a machine, a kind, a transaction such as T31, a time such as 1.2s or a range such as 1.2s..2s. a|b matches either.",
    oninput: () => timeline.filter(box.value),
    onkeydown: (e) => {
      if (e.key !== "Enter" && e.key !== "ArrowDown") return;
      e.preventDefault();
      timeline.list.element.focus();
      timeline.list.step(-Infinity);
    },
  });
  box.value = timeline.query;
  return box;
}

function keyHints() {
  return h("span", {}, KEY_HINTS.map(([key, does]) => [h("kbd", {}, key), ` ${does} · `]), "drag, pinch or Ctrl+scroll");
}

/** Listens for keys on the picture and the list. */
function followKeys(timeline) {
  const { list, canvas } = timeline;
  const actions = {
    "+": () => timeline.zoom(0.5), "=": () => timeline.zoom(0.5), "-": () => timeline.zoom(2), 0: () => timeline.fit(),
    ArrowLeft: () => timeline.pan(-0.2), ArrowRight: () => timeline.pan(0.2),
    ArrowUp: () => list.step(-1), ArrowDown: () => list.step(1), PageUp: () => list.step(-10), PageDown: () => list.step(10),
    Home: () => list.step(-Infinity), End: () => list.step(Infinity), Escape: () => timeline.select(-1),
    "[": () => timeline.seekFault(-1), "]": () => timeline.seekFault(1), "/": () => timeline.element.querySelector("input").focus(),
  };
  const press = (e) => {
    // Ctrl and Alt at once is AltGr, which some layouts need for "[".
    if (!actions[e.key] || e.metaKey || e.ctrlKey !== e.altKey) return;
    e.preventDefault();
    actions[e.key]();
  };
  for (const target of [canvas, list.element]) target.addEventListener("keydown", press);
}

/** With no text selected, the browser's own shortcut for copying takes the selected event. */
function copySelectedEvent(e) {
  const line = document.activeElement?.closest(".timeline")?.querySelector(".whole");
  if (!line || !getSelection().isCollapsed || document.activeElement.matches("input")) return;
  e.clipboardData.setData("text/plain", line.textContent);
  e.preventDefault();
}

function followPointer(timeline) {
  const { canvas, lanes, tip } = timeline;
  let drag = null;
  canvas.addEventListener("pointerdown", (e) => {
    drag = { x: e.clientX, moved: false };
    canvas.setPointerCapture(e.pointerId);
  });
  canvas.addEventListener("pointermove", (e) => {
    if (drag && (drag.moved || Math.abs(e.clientX - drag.x) > 3)) {
      timeline.pan((drag.x - e.clientX) / lanes.plotWidth);
      drag = { x: e.clientX, moved: true };
    }
    showTip(timeline, drag ? -1 : lanes.eventAt(e.offsetX, e.offsetY), e);
  });
  canvas.addEventListener("pointerup", (e) => {
    const event = drag && !drag.moved ? lanes.eventAt(e.offsetX, e.offsetY) : -1;
    drag = null;
    if (event >= 0) timeline.select(event);
  });
  canvas.addEventListener("pointercancel", () => (drag = null));
  canvas.addEventListener("pointerleave", () => (tip.hidden = true));
  canvas.addEventListener("dblclick", (e) => timeline.zoom(0.25, lanes.timeAt(e.offsetX)));
  canvas.addEventListener("wheel", (e) => {
    tip.hidden = true;
    if (e.ctrlKey || e.metaKey) timeline.zoom(Math.exp(clamp(e.deltaY, -50, 50) / 100), lanes.timeAt(e.offsetX));
    else if (Math.abs(e.deltaX) > Math.abs(e.deltaY)) timeline.pan(e.deltaX / lanes.plotWidth);
    else return; // The page scrolls.
    e.preventDefault();
  }, { passive: false });
}

/** Puts an event's text below the pointer, or above it where the window ends. */
function showTip({ tip, trace, canvas }, event, { offsetX, offsetY, clientY }) {
  if ((tip.hidden = event < 0)) return;
  tip.textContent = `${seconds(trace.at[event])}  ${clip(trace.text(event), 400)}`;
  const fits = clientY + 16 + tip.offsetHeight <= innerHeight;
  tip.style.top = `${fits ? offsetY + 16 : offsetY - 8 - tip.offsetHeight}px`;
  tip.style.left = `${clamp(offsetX + 12, 0, canvas.clientWidth - tip.offsetWidth)}px`;
}
