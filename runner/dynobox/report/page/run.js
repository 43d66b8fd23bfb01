// The run's trials, and which of them a view's filters let through.
const data = JSON.parse($("data").textContent);
// By tone, worst first.
const SIGNS = { bad: "✗", warn: "!", flaky: "↻", good: "✓", expected: "◇", plain: "–" };
const RANK = Object.keys(SIGNS);
const FACETS = ["status", "tier", "harness", "variant"];
const faulty = (t) => t.tone === "bad" || t.tone === "warn";
// The status filter offers these before the statuses themselves.
const STATUS_GROUPS = new Map([
  ["any failure", faulty],
  ["blocks the gate", (t) => t.tone === "bad"],
  ["flaky", (t) => t.earlier],
  ["passed", (t) => t.passed],
  ["skipped", (t) => t.status.startsWith("skipped")],
]);
const text = (index) => data.texts[index];
const toneOf = (word) => ({ passed: "good", failed: "bad", unanswered: "warn", accepted: "warn" })[word] ?? "plain";

const cells = data.cells.map(([tier, scenario, column, harness, variant, source, rerun]) => (
  { tier, scenario, column, harness, variant, source, rerun, row: `${scenario}\n${source}` }));
const trials = data.trials.map((row, index) => {
  const [id, cell, iteration, shard, ms, judged, passed, said, claims, diagnostics, warnings, complaints] = row;
  const [tone, status, cause, ruling, earlier, cost] = said.map(text);
  return {
    ...cells[cell], id, index, iteration, shard, ms, judged, passed,
    tone, status, cause, ruling, earlier, cost, claims, diagnostics, warnings, complaints,
  };
});
const byId = new Map(trials.map((t) => [t.id, t]));
// Within a tone the judged come first, or a lost shard would bury the failures that have a cause to read.
const worstFirst = (list) => [...list].sort((a, b) => RANK.indexOf(a.tone) - RANK.indexOf(b.tone) || b.judged - a.judged);
const placeOf = (t) => `${t.tier} › ${t.column}${t.iteration > 1 ? ` (iteration ${t.iteration})` : ""}`;
const shardOf = (t) => (t.shard ? `shard ${t.shard} of ${data.shards}` : "");

// One accented letter has two spellings in Unicode.
const folded = (words) => words.normalize().toLowerCase();

function wordsOf(t) {
  t.words ??= folded([
    t.id, t.scenario, placeOf(t), shardOf(t), t.source, t.cause, t.ruling,
    t.status, t.status.replaceAll(" ", "_"), faulty(t) ? "failed failure" : "", t.earlier && "flaky",
    ...[...t.complaints, ...t.diagnostics, ...t.warnings].map(text),
    ...t.claims.flatMap(([index, , ...said]) => [data.claims[index][0], ...said.map(text)]),
  ].join("\n"));
  return t.words;
}

// "shard 2" is one term, since nearly every trial has a 2 somewhere.
function searchFor(search) {
  const terms = [...folded(search).matchAll(/shard\s+(\d+)(?!\S)|\S+/g)];
  return (t) => terms.every(([term, shard]) => (shard && t.shard ? t.shard === Number(shard) : wordsOf(t).includes(term)));
}

function matching(view) {
  const found = searchFor(view.search);
  const fits = (t, name) => t[name] === view[name] || (name === "status" && STATUS_GROUPS.get(view.status)?.(t));
  const wanted = FACETS.filter((name) => view[name]);
  return trials.filter((t) => wanted.every((name) => fits(t, name)) && found(t));
}
