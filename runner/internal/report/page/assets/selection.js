// The box under a timeline with the selected event: its whole text, and the command that opens the debugger there.

class SelectionBox {
  /** debug is the run's command for the debugger, with a gap for a time, or null. */
  constructor(trace, debug) {
    Object.assign(this, { trace, debug, event: -1 });
    this.element = h("div", { class: "selection", role: "group", "aria-label": "The selected event", hidden: "" });
  }

  show(event) {
    if (event === this.event) return;
    const { trace, debug, element } = this;
    this.event = event;
    element.replaceChildren();
    if ((element.hidden = event < 0)) return;
    const line = h("code", { class: "whole grow", tabindex: 0 }, trace.line(event));
    make(element, {}, [
      h("div", { class: "row" }, h("span", { class: "purpose" }, "Event"), line, copyButton(line, "the event")),
      debug && commandLine("Debug", debug.before + exactTime(trace.at[event]) + debug.after),
    ]);
  }
}
