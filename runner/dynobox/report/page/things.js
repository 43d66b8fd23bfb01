// The table of shipped things, from `dynobox check`.
const THINGS_A_PAGE = 50, THINGS_AT_A_GLANCE = 10;
const STATES = {
  works: ["good", "✓"], broken: ["bad", "✗"], "not seen": ["warn", "?"], skipped: ["plain", "○"],
  "not supported": ["plain", "∅"], accepted: ["warn", "!"],
};

// What the gate makes of the trial can outweigh the answer's own look.
function lookOf([state, , , , ruling, words]) {
  const [tone, sign] = ruling ? [ruling, SIGNS[ruling]] : STATES[state];
  return [tone, `${sign} ${words ?? state}`];
}

function isTroubled(given) {
  const [state] = given, [tone] = lookOf(given);
  return tone === "bad" || (/broken|not seen/.test(state) && tone !== "expected");
}

function answer(given, name, column) {
  const [, characters, trial, claimAt] = given, [tone, said] = lookOf(given);
  const words = [said, characters && el("small", "", number(characters))];
  if (trial === null) return el("span", `answer ${tone}`, words);
  const node = button(`answer ${tone}`, () => openTrial(trials[trial], { list: "", claim: String(claimAt) }), words);
  node.ariaLabel = `${name}, ${column}: ${said.slice(2)}${characters ? `, ${number(characters)} characters` : ""}`;
  return node;
}

// Gives the function that draws the rows for a view's `things`.
function drawThings({ title, tally, legend, columns, totals, groups }) {
  const sums = (name, numbers) => el("tr", "sum", heading("row", name), numbers.map((n, at) => gridCell(columns[at], n && number(n))));
  const rows = groups.flatMap(([owner, subtotals, own]) =>
    own.map(([name, file, answers]) => ({ owner, subtotals, name, file, answers })));
  const draw = (some) => grid(columns, [
    totals.some(Boolean) && sums("Characters in all", totals),
    ...some.flatMap((row, at) => [
      groups.length > 1 && row.subtotals !== some[at - 1]?.subtotals && sums(row.owner, row.subtotals),
      el("tr", "", heading("row", row.name, el("small", "dim", row.file)),
        row.answers.map((each, column) => gridCell(columns[column], each ? answer(each, row.name, columns[column]) : "–"))),
    ])]);
  const troubled = rows.filter((row) => row.answers.some((each) => each && isTroubled(each)));
  const body = el("div"), only = Object.assign(el("input"), { type: "checkbox", id: "troubled" });
  const narrows = troubled.length > 0 && troubled.length < rows.length;
  only.onchange = () => go({ things: only.checked ? "troubled" : "all" });
  $("things").append(el("div", "", el("h2", "", title),
    el("p", "bar", tally, narrows && el("label", "", only, " Only those broken or not seen")),
    body, el("p", "dim", legend.join(" "))));
  return (wanted) => {
    only.checked = narrows && (wanted ? wanted === "troubled" : rows.length > THINGS_AT_A_GLANCE);
    body.replaceChildren(paged(only.checked ? troubled : rows, THINGS_A_PAGE, "Things", draw));
  };
}
