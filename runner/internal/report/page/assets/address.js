// The page's address. After its # it holds the reader's place, so that a link or a reload returns there.

/** Browsers limit how often an address may change, so a change waits for this many milliseconds of quiet. */
const ADDRESS_DELAY = 100;

const address = {
  values: {},
  timer: 0,

  read() {
    clearTimeout(this.timer);
    this.values = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
    return this.values;
  },

  /** Replaces the place. The theme is not part of it. */
  moveTo(place) { this.write({ ...place, theme: this.values.theme }); },

  /** Changes some values, and keeps the others. */
  change(values) { this.write({ ...this.values, ...values }); },

  /** Values that are empty are left out. */
  write(values) {
    this.values = Object.fromEntries(Object.entries(values).filter(([, value]) => value != null && value !== ""));
    clearTimeout(this.timer);
    this.timer = setTimeout(() => history.replaceState(null, "", `#${new URLSearchParams(this.values)}`), ADDRESS_DELAY);
  },
};

/** Reads an index from an address, which anyone may have edited. Returns -1 unless it is below length. */
function indexIn(text, length) {
  return /^\d+$/.test(text ?? "") && Number(text) < length ? Number(text) : -1;
}
