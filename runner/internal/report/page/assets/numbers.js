// Numbers and times: wording them, reading them and searching among them.

function clamp(value, low, high) {
  return Math.max(low, Math.min(high, value));
}

function clip(text, length) {
  return text.length > length ? text.slice(0, Math.max(0, length - 1)) + "…" : text;
}

function number(n) {
  return n.toLocaleString("en-US");
}

function count(n, noun) {
  return `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
}

function percent(share) {
  return share > 0.99 && share < 1 ? ">99%" : `${Number((100 * share).toPrecision(share === 1 ? 3 : 2))}%`;
}

/** Writes nanoseconds as seconds, cut off as replay cuts them. */
function seconds(nanoseconds, digits = 6) {
  return (Math.floor(nanoseconds / 10 ** (9 - digits)) / 10 ** digits).toFixed(digits) + "s";
}

function timeSpan(total) {
  if (total >= 48 * 3600) return `${(total / 86400).toFixed(1)} days`;
  if (total >= 3600) return `${(total / 3600).toFixed(1)} hours`;
  return total >= 60 ? `${(total / 60).toFixed(1)} minutes` : `${total.toFixed(3)} seconds`;
}

/** Reads one of Go's durations, such as "1m2.5s", as nanoseconds. */
function parseDuration(text) {
  const units = { h: 3600e9, m: 60e9, s: 1e9, ms: 1e6, µs: 1e3, us: 1e3, ns: 1 };
  return Math.round([...text.matchAll(/([\d.]+)([^\d.]+)/g)].reduce((sum, [, n, unit]) => sum + n * units[unit], 0));
}

/** Writes nanoseconds exactly, as a duration that the commands and parseDuration read. */
function exactTime(nanoseconds) {
  const whole = Math.round(nanoseconds);
  const fraction = String(whole % 1e9).padStart(9, "0").replace(/0+$/, "");
  return `${Math.floor(whole / 1e9)}${fraction && "."}${fraction}s`;
}

/** Returns round values from low to high, about as many as asked for, and the step between them. */
function roundTicks(low, high, about) {
  const rough = Math.max((high - low) / about, 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const values = [];
  for (let i = Math.max(0, Math.ceil(low / step)); i * step <= high; i++) values.push(i * step);
  return { values, step };
}

/** Returns [time, label] for round times. */
function timeTicks(from, to, about) {
  const { values, step } = roundTicks(from, to, about);
  const digits = clamp(9 - Math.floor(Math.log10(step)), 0, 9);
  return values.map((at) => [at, (at / 1e9).toFixed(digits) + "s"]);
}

/** Returns the first index of an ascending list whose value is at least target. */
function lowerBound(list, target) {
  let low = 0;
  for (let high = list.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (list[middle] < target) low = middle + 1;
    else high = middle;
  }
  return low;
}
