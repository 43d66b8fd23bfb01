"use strict";
// The run's text enters the page only as text nodes, through el().
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const TRIALS_A_PAGE = 50, ROWS_A_PAGE = 25, COLUMNS_A_PAGE = 24, THINGS_A_PAGE = 50;
const SIGNS = { bad: "✗", warn: "!", good: "✓", plain: "–" };
const RANK = Object.keys(SIGNS);
const STATES = {
  works: ["good", "✓"], broken: ["bad", "✗"], "not seen": ["warn", "?"], skipped: ["plain", "○"],
  "not supported": ["plain", "∅"], accepted: ["warn", "!"],
};
const FACETS = ["status", "tier", "harness", "variant"];
const number = (n) => n.toLocaleString("en");
const text = (index) => data.texts[index];
const toneOf = (word) => ({ passed: "good", failed: "bad", unanswered: "warn", accepted: "warn" })[word] ?? "plain";

function el(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.flat().filter(Boolean));
  return node;
}

function button(className, onclick, ...children) {
  return Object.assign(el("button", className, ...children), { type: "button", onclick });
}

function group(items, key) {
  const groups = new Map();
  for (const item of items) groups.get(key(item))?.push(item) ?? groups.set(key(item), [item]);
  return groups;
}

const cells = data.cells.map(([tier, scenario, column, harness, variant, source, rerun]) => (
  { tier, scenario, column, harness, variant, source, rerun, row: `${scenario}\n${source}` }));
const trials = data.trials.map(([id, cell, iteration, state, ms, why, claims, diagnostics, warnings, complaints], index) => {
  const status = text(state);
  const tone = status === "passed" ? "good" : status === "skipped" ? "plain" : text(why) ? "warn" : "bad";
  const judged = /(passed|failed|unexpectedly)$/.test(status);
  return { ...cells[cell], id, index, iteration, status, tone, judged, ms, why: text(why), claims, diagnostics, warnings, complaints };
});
const worstFirst = (list) => [...list].sort((a, b) => RANK.indexOf(a.tone) - RANK.indexOf(b.tone));
const inThings = new Set(data.things?.trials);
let chosen = null;

// Shows one page of `items` at a time, so that the document stays small whatever the run's size.
function paged(items, size, noun, draw) {
  const body = el("div"), where = el("span", "dim");
  let start = 0;
  const turn = (by) => {
    start += by * size;
    body.replaceChildren(draw(items.slice(start, start + size)));
    where.textContent = `${noun} ${number(start + 1)}–${number(Math.min(start + size, items.length))} of ${number(items.length)}`;
    back.disabled = !start;
    next.disabled = start + size >= items.length;
    if (by && (by > 0 ? next : back).disabled) (by > 0 ? back : next).focus();
  };
  const back = button("", () => turn(-1), "Previous"), next = button("", () => turn(1), "Next");
  turn(0);
  return el("div", "", body, items.length > size && el("p", "bar", back, next, where));
}

// Makes a list or table one tab stop, with the arrow keys moving inside it.
function roving(box, neighbour) {
  const stops = [...box.querySelectorAll("button")];
  const rest = (on) => stops.forEach((each) => { each.tabIndex = each === on ? 0 : -1; });
  rest(stops[0]);
  box.addEventListener("focusin", (event) => stops.includes(event.target) && rest(event.target));
  box.addEventListener("keydown", (event) => {
    const by = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1 }[event.key];
    if (!by || event.altKey || event.metaKey) return;
    event.preventDefault();
    const line = stops.filter((each) => neighbour(each, event));
    line[line.indexOf(event.target) + by]?.focus();
  });
  return box;
}

function square(list) {
  const { tone, scenario, column } = worstFirst(list)[0];
  const judged = list.filter((t) => t.judged).length, passed = list.filter((t) => t.tone === "good").length;
  const rest = [...group(list.filter((t) => !t.judged), (t) => t.status)].map(([word, some]) => `${some.length} ${word}`);
  const words = [judged && `${passed}/${judged}`, ...rest].filter(Boolean).join(", ");
  const node = button(tone, () => {
    drawList(list, ` of ${scenario} on ${column}`);
    choose(worstFirst(list)[0], true);
  }, `${SIGNS[tone]} ${words}`);
  node.ariaLabel = `${scenario}, ${column}: ${words}${judged ? " (passed of judged)" : ""}`;
  if (judged && passed < judged) node.style.setProperty("--heat", `${100 - (70 * passed) / judged}%`);
  return node;
}

const heading = (scope, ...words) => Object.assign(el("th", "", ...words), { scope });

function grid(columns, body) {
  const head = el("tr", "", el("td"), columns.map((name) => heading("col", name)));
  return roving(el("div", "grid", el("table", "", el("thead", "", head), el("tbody", "", body))), (each, event) =>
    /Left|Right/.test(event.key) || each.parentNode.cellIndex === event.target.parentNode.cellIndex);
}

function table(rows, columns, twice) {
  const body = rows.map((list) => {
    const { scenario, source } = list[0], byColumn = group(list, (t) => t.column);
    return el("tr", "", heading("row", scenario, twice(scenario) && el("span", "dim", ` ${source}`)),
      columns.map((name) => el("td", "", byColumn.has(name) && square(byColumn.get(name)))));
  });
  return grid(columns, body);
}

function answer([state, characters, trial, claimAt], name, column) {
  const [tone, sign] = STATES[state];
  const words = [`${sign} ${state}`, characters && el("small", "", number(characters))];
  if (trial === null) return el("span", `answer ${tone}`, words);
  const node = button(`answer ${tone}`, () => {
    choose(trials[trial], true);
    const own = $("trial").querySelectorAll(".claim")[claimAt];
    Object.assign(own, { open: true, ariaCurrent: "true" }).scrollIntoView({ block: "nearest" });
  }, words);
  node.ariaLabel = `${name}, ${column}: ${state}${characters ? `, ${number(characters)} characters` : ""}`;
  return node;
}

function drawThings({ title, tally, legend, columns, totals, groups }) {
  const sums = (name, numbers) => el("tr", "sum", heading("row", name), numbers.map((n) => el("td", "", n && number(n))));
  const rows = groups.flatMap(([owner, subtotals, own]) =>
    own.map(([name, file, answers]) => ({ owner, subtotals, name, file, answers })));
  const draw = (some) => grid(columns, [
    totals.some(Boolean) && sums("Characters in all", totals),
    ...some.flatMap((row, at) => [
      groups.length > 1 && row.subtotals !== some[at - 1]?.subtotals && sums(row.owner, row.subtotals),
      el("tr", "", heading("row", row.name, el("small", "dim", row.file)),
        row.answers.map((each, column) => el("td", "", each ? answer(each, row.name, columns[column]) : "–"))),
    ])]);
  const troubled = rows.filter((row) => row.answers.some((each) => /broken|not seen/.test(each?.[0])));
  const body = el("div"), only = Object.assign(el("input"), { type: "checkbox", id: "troubled" });
  const narrows = troubled.length > 0 && troubled.length < rows.length;
  only.checked = narrows && rows.length > THINGS_A_PAGE;
  (only.onchange = () => body.replaceChildren(paged(only.checked ? troubled : rows, THINGS_A_PAGE, "Things", draw)))();
  $("things").append(el("div", "", el("h2", "", title),
    el("p", "bar", tally, narrows && el("label", "", only, " Only those broken or not seen")),
    body, el("p", "dim", legend.join(" "))));
}

function drawMatrix(shown) {
  const byTier = group(shown.filter((t) => !inThings.has(t.index)), (t) => t.tier), verdicts = new Map(data.tiers);
  $("matrices").hidden = inThings.size > 0 && inThings.size === trials.length;
  const names = shown.length < trials.length ? byTier.keys() : new Set([...verdicts.keys(), ...byTier.keys()]);
  $("matrix").replaceChildren(...[...names].map((tier) => {
    const list = byTier.get(tier) ?? [], verdict = verdicts.get(tier);
    const rows = [...group(worstFirst(list), (t) => t.row).values()];
    const byName = group(rows, (row) => row[0].scenario), twice = (name) => byName.get(name).length > 1;
    return el("div", "", el("h2", "", `Tier ${tier} `, verdict && el("span", `badge ${toneOf(verdict)}`, verdict),
      Object.hasOwn(data.stopped, tier) && el("span", "dim", ` ${data.stopped[tier]}`),
      shown.length < trials.length && el("span", "dim", " counting only the trials that match the filters")),
      rows.length && paged([...group(list, (t) => t.column).keys()], COLUMNS_A_PAGE, "Columns", (columns) =>
        paged(rows, ROWS_A_PAGE, "Scenarios", (some) => table(some, columns, twice))));
  }));
}

const placeOf = (t) => `${t.tier} › ${t.column}${t.iteration > 1 ? ` (iteration ${t.iteration})` : ""}`;

function drawList(list, of = "") {
  $("count").textContent = `${number(list.length)} trial${list.length === 1 ? "" : "s"}${of}`;
  $("trials").replaceChildren(paged(worstFirst(list), TRIALS_A_PAGE, "Trials", (some) =>
    roving(el("div", "rows", some.map((t) => {
      const row = button(t.tone, () => choose(t, true), `${SIGNS[t.tone]} ${t.scenario}`,
        el("small", "", `${t.status} · ${placeOf(t)}`));
      row.dataset.index = t.index;
      row.ariaCurrent = String(t === chosen);
      return row;
    })), () => true)));
}

function step(tone, label, title, body, open) {
  const head = [el("span", "badge", label), ...title];
  if (!body) return el("div", `step ${tone}`, head);
  return Object.assign(el("details", `step ${tone}`, el("summary", "", head), body), { open });
}

function claim([index, state, ...said]) {
  const [label, source, critical] = data.claims[index], waived = text(said[3]);
  const status = (waived && { passed: "accepted", unanswered: "skipped" }[text(state)]) || text(state);
  const facts = ["expected", "observed", "nearest", "why"].flatMap((name, at) =>
    text(said[at]) ? [el("dt", "", name), el("dd", "", el("pre", "", text(said[at])))] : []);
  const title = [label, el("span", "dim", ` ${critical ? "critical · " : ""}${source}`)];
  return step(`claim ${toneOf(status)}`, status, title, facts.length && el("dl", "", facts), status !== "passed");
}

function entry([kind, title, detail, tone]) {
  const tint = (line) => ({ "+": "good", "-": "bad", "@": "plain" })[line[0]];
  const lines = kind !== "diff" ? detail
    : detail.split("\n").map((line) => (tint(line) ? el("span", tint(line), line) : `${line}\n`));
  const open = tone === "bad" || tone === "warn" || detail.length < (kind === "diff" ? 3000 : 300);
  return step(tone, kind, [el("code", "", title)], detail && el("pre", "", lines), open);
}

function timeline(t) {
  const kept = data.timelines[t.index];
  if (!kept) {
    const why = !t.judged ? "The trial was not judged, so it has no evidence."
      : "Evidence was not kept for this trial. Rerun it with --keep all.";
    return [el("p", "dim", why)];
  }
  const notice = {
    elsewhere: `Its evidence (${kept.path}) was not in this folder when the report was made. On GitHub, open report.html in the evidence artifact of the job that ran it.`,
    "left out": `The timeline was left out for size. dynobox show prints it from ${kept.path}.`,
    cut: `Parts were cut for size; ${kept.path} has them whole.`,
    unreadable: kept.problem,
  }[kept.state];
  return [notice ? el("pre", "notice warn", notice) : el("p", "dim", `From ${kept.path}`), ...(kept.entries ?? []).map(entry)];
}

function choose(t, byUser) {
  chosen = t;
  for (const row of $("trials").querySelectorAll("[data-index]")) row.ariaCurrent = String(+row.dataset.index === t?.index);
  if (!t) return $("trial").replaceChildren();
  const part = (title, nodes) => (nodes.length ? [el("h3", "", title), ...nodes] : []);
  const notices = (tone, list) => list.map((index) => el("pre", `notice ${tone}`, text(index)));
  $("trial").replaceChildren(el("div", "",
    el("h2", "", el("span", `badge ${t.tone}`, `${SIGNS[t.tone]} ${t.status}`), ` ${t.scenario}`),
    el("p", "dim", [placeOf(t), t.source, t.ms && `${(t.ms / 1000).toFixed(1)}s`, t.id].filter(Boolean).join(" · ")),
    t.why && el("p", "", t.tone === "warn" ? `Does not block: ${t.why}` : t.why),
    part("Complaints", notices("warn", t.complaints)),
    part("Diagnostics", notices("bad", t.diagnostics)), part("Warnings", notices("warn", t.warnings)),
    part("Claims", t.claims.map(claim)), part("Timeline", timeline(t)), part("Rerun", [el("pre", "", t.rerun)])));
  if (byUser) {
    history.replaceState(null, "", `#${encodeURIComponent(t.id)}`);
    $("trial").focus();
  }
}

function wordsOf(t) {
  t.words ??= [t.id, t.scenario, placeOf(t), t.source, t.why, ...[...t.complaints, ...t.diagnostics, ...t.warnings].map(text),
    ...t.claims.flatMap(([index, , ...said]) => [data.claims[index][0], ...said.map(text)])].join("\n").toLowerCase();
  return t.words;
}

function filter() {
  const words = $("text").value.toLowerCase().split(/\s+/).filter(Boolean);
  const wanted = FACETS.map((name) => [name, $(name).value]).filter(([, value]) => value);
  const fits = (t, name, value) => t[name] === value || (name === "status" && value === "any failure" && /bad|warn/.test(t.tone));
  const shown = trials.filter((t) => wanted.every(([name, value]) => fits(t, name, value))
    && words.every((word) => wordsOf(t).includes(word)));
  drawMatrix(shown);
  drawList(shown, shown.length < trials.length ? ` of ${number(trials.length)}` : "");
  choose(shown.includes(chosen) ? chosen : worstFirst(shown)[0]);
}

function followLink() {
  const linked = trials.find((t) => `#${encodeURIComponent(t.id)}` === location.hash);
  if (linked) choose(linked, true);
}

function toList() {
  ($("trials").querySelector("[aria-current=true]") ?? $("trials").querySelector("button"))?.focus();
}

function drawHeader() {
  const tone = toneOf(data.verdict);
  document.title = `${SIGNS[tone]} dynobox${data.name ? ` (${data.name})` : ""}: ${data.verdict}`;
  Object.assign($("verdict"), { className: tone, textContent: document.title });
  $("totals").textContent = data.totals;
  for (const reason of data.reasons) $("reasons").append(el("li", "", reason));
  for (const [title, size, notes] of data.notes) {
    const items = notes.map(([words, where]) => el("li", "", words, where && el("div", "dim", where)));
    const more = size > notes.length && el("li", "dim", `${number(size - notes.length)} more left out for size`);
    const box = el("details", "", el("summary", "", `${title} (${number(size)})`), el("ul", "", items, more));
    $("notes").append(Object.assign(box, { open: ["Load problems", "Gate warnings", "What changed"].includes(title) }));
  }
}

const root = document.documentElement.dataset, dark = matchMedia("(prefers-color-scheme: dark)");
(dark.onchange = () => { root.theme = dark.matches ? "dark" : "light"; })();
$("theme").onclick = () => { root.theme = root.theme === "dark" ? "light" : "dark"; };
for (const name of FACETS) {
  const values = [...new Set(trials.map((t) => t[name]))].filter(Boolean).sort();
  if (name === "status") values.unshift("any failure");
  $(name).append(new Option("all", ""), ...values.map((value) => new Option(value, value)));
  Object.assign($(name), { disabled: !values.length, onchange: filter });
}
$("text").oninput = filter;
$("clear").onclick = () => {
  for (const name of ["text", ...FACETS]) $(name).value = "";
  filter();
};
$("jump").onclick = toList;
addEventListener("hashchange", followLink);
addEventListener("keydown", (event) => {
  if (event.target.matches("input, select") || event.ctrlKey || event.metaKey) return;
  if (event.key === "Escape") toList();
  if (event.key === "/") {
    event.preventDefault();
    $("text").focus();
  }
});
drawHeader();
if (data.things) drawThings(data.things);
filter();
followLink();
