// What the names of anomalies, and of the edges of their cycles, mean.

const ANOMALIES = {
  "G0": "a cycle in which each transaction overwrote the one before (a dirty write)",
  "G1a": "a read of a write whose transaction was aborted",
  "G1b": "a read of a write that was not its transaction's last to the key",
  "G1c": "a cycle in which each transaction read from the one before, or overwrote it",
  "G-single": "a cycle in which exactly one transaction missed another's write (read skew)",
  "G-nonadjacent": "a cycle in which several transactions missed another's write, but no two in a row",
  "G2": "a cycle in which several transactions missed another's write, as in write skew. Snapshot isolation allows it, and serializability does not",
  "lost-update": "two transactions that read one version of a key and both wrote to it",
  "internal": "a read that disagrees with its own transaction's earlier reads or writes",
  "duplicate": "a list that holds one append twice",
  "garbage": "a read of a value that nobody wrote",
  "incompatible-order": "reads of one list that disagree on the order of its appends",
  "no-version-order": "a set of writes that make a forbidden cycle, whichever order they took effect in",
};

const EDGES = {
  ww: { tone: "violet", means: "write-write: the second overwrote what the first wrote" },
  wr: { tone: "blue", means: "write-read: the second read what the first wrote" },
  rw: { tone: "red", means: "read-write: the first read a key, and did not see the second's write to it" },
  realtime: { tone: "soft", means: "the first committed before the second began" },
};

function edgeTone(kind) {
  return EDGES[kind]?.tone ?? "soft";
}

/** Explains an anomaly, and the kinds of edge that its cycle has. */
function anomalyTerms(anomaly, cycle) {
  const name = anomaly.replace(/-realtime$/, "");
  const kinds = Object.keys(EDGES).filter((kind) => cycle.some((edge) => edge.kind === kind));
  return h("div", { class: "terms soft" },
    Object.hasOwn(ANOMALIES, name) && h("p", {}, h("b", {}, name), ` is ${ANOMALIES[name]}.`,
      name !== anomaly && " This one also rests on a transaction committing before another began."),
    kinds.map((kind) => h("p", {}, badge(edgeTone(kind), kind), ` ${EDGES[kind].means}.`)));
}
