// The list under a timeline. Only the rows in sight are in the DOM. They stay there for as long as they are, so that a
// selection of their text lasts.

const ROW_HEIGHT = 22;

class EventList {
  /** choose is called with an event that the user picks. */
  constructor(id, trace, choose) {
    Object.assign(this, { id, trace, choose, selected: -1, from: 0, to: Infinity, listed: trace.shown, made: new Map() });
    this.rows = h("div", { role: "presentation" });
    this.element = h("div", {
      class: "events", role: "listbox", tabindex: 0, "aria-label": "Events", onscroll: () => this.draw(),
    }, this.rows);
  }

  /** Lists the events that match the filter, and the selected one even if it does not. */
  update(selected) {
    const { shown } = this.trace;
    const place = lowerBound(shown, selected);
    this.selected = selected;
    this.listed = selected < 0 || shown[place] === selected ? shown : shown.toSpliced(place, 0, selected);
    this.rows.style.height = `${this.listed.length * ROW_HEIGHT}px`;
  }

  /** Moves the selection by some rows. With none, it starts from the rows in sight. */
  step(rows) {
    const { listed, selected, element } = this;
    const edge = rows > 0 ? Math.ceil(element.scrollTop / ROW_HEIGHT) - 1 : Math.floor((element.scrollTop + element.clientHeight) / ROW_HEIGHT);
    const from = selected < 0 ? Math.min(edge, listed.length) : lowerBound(listed, selected);
    if (listed.length > 0) this.choose(listed[clamp(from + rows, 0, listed.length - 1)]);
  }

  /** Scrolls to the stretch that the picture shows: to the selected event, or else the run's end, or else its start. */
  follow(from, to) {
    const { trace, selected } = this;
    Object.assign(this, { from, to });
    if (from <= trace.at[selected] && trace.at[selected] <= to) this.reveal(selected);
    else this.element.scrollTop = ROW_HEIGHT * (to >= trace.end ? this.listed.length : lowerBound(this.listed, lowerBound(trace.at, from)));
    this.draw();
  }

  reveal(event) {
    const list = this.element;
    const top = lowerBound(this.listed, event) * ROW_HEIGHT;
    const nearest = clamp(list.scrollTop, top + ROW_HEIGHT - list.clientHeight, top);
    const near = Math.abs(nearest - list.scrollTop) <= 2 * ROW_HEIGHT;
    list.scrollTop = near ? nearest : top - 4 * ROW_HEIGHT;
  }

  row(event) {
    const { trace } = this;
    const cell = (name, ...content) => h("span", { class: name }, content);
    // The end of a drag over some text is a click too, and must not move the list.
    const onclick = () => getSelection().isCollapsed && this.choose(event);
    return h("div", { id: `${this.id}-event-${event}`, class: `event tone-${trace.kind(event)}`, role: "option", onclick },
      cell("time", seconds(trace.at[event])), " ", cell("node", trace.node(event)), " ", cell("kind", trace.kind(event)), " ",
      cell("text", trace.needed.has(event) && [badge("red", "needed"), " "], trace.text(event)),
      "\n"); // Copied rows would otherwise run together.
  }

  /** Scrolls the page so that something which floats above it does not cover the selected row. */
  uncover(cover) {
    const row = this.made.get(this.selected);
    if (row && document.activeElement === this.element) {
      scrollBy(0, Math.max(0, row.getBoundingClientRect().bottom - cover.getBoundingClientRect().top));
    }
  }

  draw() {
    const { trace, element, made } = this;
    const first = Math.max(0, Math.floor(element.scrollTop / ROW_HEIGHT) - 5);
    const events = this.listed.slice(first, first + Math.ceil(element.clientHeight / ROW_HEIGHT) + 10);
    for (const [event, row] of made) {
      if (events.includes(event)) continue;
      row.remove();
      made.delete(event);
    }
    events.forEach((event, i) => {
      if (!made.has(event)) made.set(event, this.rows.insertBefore(this.row(event), this.rows.children[i] ?? null));
      const row = make(made.get(event), {
        "aria-selected": event === this.selected, "aria-posinset": first + i + 1, "aria-setsize": this.listed.length,
        style: { top: `${(first + i) * ROW_HEIGHT}px` },
      }, []);
      row.classList.toggle("outside", trace.at[event] < this.from || trace.at[event] > this.to);
    });
    if (made.has(this.selected)) element.setAttribute("aria-activedescendant", made.get(this.selected).id);
    else element.removeAttribute("aria-activedescendant");
  }
}
