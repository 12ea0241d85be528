// A sweep's failures, each on a card that opens.

/** The most failures that are listed. summary.json has them all. */
const MOST_FAILURES = 500;

function variantList(variants) {
  const lines = variants.slice(0, MOST_FAILURES).map((v) => `seed ${v.seed}${v.count > 1 ? ` and ${number(v.count - 1)} more` : ""}: ${v.message}`);
  return lines.length > 0 && [h("p", { class: "hint" }, "The same failure with other messages:"), h("pre", { tabindex: 0 }, lines.join("\n"))];
}

/** A card's body is made when it is first opened, and each of its views when that is first chosen. */
class FailureCard {
  /** run is undefined if the page has no room for it. place is where to open the card, or null to leave it closed. */
  constructor(failure, index, run, place) {
    Object.assign(this, { failure, index, run, views: [], view: null });
    const tone = verdictTone(failure.verdict);
    this.headline = h("span", { class: "headline grow" }, headline(failure));
    this.element = h("details", { class: "failure card", ontoggle: () => this.toggled() },
      h("summary", {},
        badge(tone, failure.class ?? failure.verdict), this.headline,
        h("span", { class: "rate" }, count(failure.count, "seed"), h("span", { class: "soft" }, ` · ${percent(failure.rate)}`)),
        meter(tone, failure.rate)));
    this.element.open = this.isOpen = place !== null;
    if (place) this.fill(place);
  }

  /** The browser also reports the opening that the constructor did, which is not the reader's move. */
  toggled() {
    if (this.element.open === this.isOpen) return;
    this.isOpen = this.element.open;
    if (this.isOpen && this.element.childElementCount === 1) this.fill({});
    if (this.isOpen) this.moved();
    else if (Number(address.values.failure) === this.index + 1) address.moveTo({});
  }

  moved() {
    address.moveTo({ failure: this.index + 1, view: this.view?.name, ...this.view?.timeline.place });
  }

  fill(place) {
    const { failure, run } = this;
    const seeds = failure.seeds.slice(0, 40).join(", ") + (failure.seeds.length > 40 ? ", …" : "");
    this.element.append(h("div", {},
      run ? this.runViews(place) : [
        h("p", { class: "unshrunk soft" }, "Not shrunk, and no timeline: a test does that only for its first failures."),
        commandLine("Replay", failure.command),
      ],
      h("p", { class: "hint" }, failure.count === 1 ? "Seed " : "Seeds ", seeds),
      variantList(failure.variants ?? [])));
  }

  /** Lets the user choose between the run as it was found, and shrunk. */
  runViews(place) {
    const { run } = this;
    this.addView("", `Seed ${run.seed}`, run, `timeline-${this.index}`);
    if (run.shrunk) this.addView("shrunk", "Shrunk", run.shrunk, `timeline-${this.index}-shrunk`);
    this.show(this.views.find((view) => view.name === place.view) ?? this.views[0], place);
    return [
      run.shrunk && h("div", { class: "versions row" }, this.views.map((view) => view.button)),
      run.not_shrunk && h("p", { class: "unshrunk soft" }, `Not shrunk: ${run.not_shrunk}.`),
      commandLine("Shrink", run.shrink_command),
      this.views.map((view) => view.panel),
    ];
  }

  addView(name, title, run, id) {
    const choose = () => {
      this.show(view, {});
      this.moved();
    };
    const button = h("button", { class: "tone-blue", onclick: choose }, title, h("span", { class: "soft" }, ` · ${count(run.faults, "fault")}`));
    const view = { name, run, id, button, panel: h("div", {}), timeline: null };
    this.views.push(view);
  }

  show(chosen, place) {
    this.view = chosen;
    for (const view of this.views) {
      view.button.setAttribute("aria-pressed", view === chosen);
      view.panel.hidden = view !== chosen;
    }
    // A shrunk run may fail on another key or machine.
    this.headline.replaceChildren();
    make(this.headline, {}, headline(chosen.run));
    if (chosen.timeline) return;
    const { timeline, elements } = runDetails(chosen.run, chosen.id, place, () => this.moved());
    chosen.timeline = timeline;
    make(chosen.panel, {}, elements);
  }
}

/** Opens the failure that the place names, or else the first. */
function failuresSection({ failures }, runs, place) {
  const listed = failures.slice(0, MOST_FAILURES);
  const named = indexIn(place.failure, listed.length + 1) - 1;
  const cards = listed.map((failure, i) => new FailureCard(failure, i, runs[i], i === named ? place : i === 0 && named < 0 ? {} : null));
  cards[named]?.element.classList.add("addressed");
  return failures.length > 0 && section("Failures", cards.map((card) => card.element),
    failures.length > MOST_FAILURES && h("p", {}, `summary.json has ${number(failures.length - MOST_FAILURES)} more.`));
}
