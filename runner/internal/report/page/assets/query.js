// The language of the filter. An event must match every word, and a word may have alternatives, as in T31|T40.

const TIME = String.raw`\d+(?:\.\d+)?(?:ns|us|µs|ms|s|m|h)?`;
const TIME_WORD = new RegExp(`^${TIME}$`);
const RANGE_WORD = new RegExp(`^(${TIME})?\\.\\.(${TIME})?$`);

/** Returns the stretch that a time stands for, as far as its digits go: 3.2s is from 3.2s until just before 3.3s. */
function stretchOf(word) {
  const [, digits, fraction = "", unit] = word.match(/^(\d+(?:\.(\d+))?)(.*)$/);
  const from = parseDuration(digits + (unit || "s"));
  return [from, from + Math.max(1, Math.round(parseDuration(`1${unit || "s"}`) / 10 ** fraction.length))];
}

/** Returns the times that a word names, or null. A whole number with no unit is more likely a port or a key. */
function timesOf(word) {
  if (TIME_WORD.test(word)) return /^\d+$/.test(word) ? null : stretchOf(word);
  const [, first, last] = word.match(RANGE_WORD) ?? [];
  return first || last ? [first ? stretchOf(first)[0] : 0, last ? stretchOf(last)[1] : Infinity] : null;
}

/** Returns a test of an event's index, for one word in lower case. */
function wordTest(trace, word) {
  const { lanes, kinds, texts, lane, kind, text } = trace.data;
  // T31 must not find T310.
  const whole = /^t\d+$/.test(word) && new RegExp(`\\b${word}\\b`, "i");
  const has = (string) => (whole ? whole.test(string) : string.toLowerCase().includes(word));
  const [inText, inLane, isKind] = [(texts ?? []).map(has), lanes.map(has), kinds.map((name) => name === word)];
  const [from, to] = timesOf(word) ?? [0, 0];
  // A fault's kind, such as crash, need not be among the words of its text.
  return (i) => inText[text[i]] || inLane[lane[i]] || isKind[kind[i]] || (from <= trace.at[i] && trace.at[i] < to) ||
    trace.faultLabels.get(i) === word;
}

/** Returns a test of an event's index, for all that the user typed. */
function queryTest(trace, query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean).map((word) => {
    const alternatives = word.split("|");
    return (alternatives.includes("") ? [word] : alternatives).map((one) => wordTest(trace, one));
  });
  return (i) => words.every((alternatives) => alternatives.some((test) => test(i)));
}
