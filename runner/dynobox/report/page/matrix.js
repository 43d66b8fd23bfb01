// A matrix for each tier: a row for each scenario, and a square for its trials in each column.
const ROWS_A_PAGE = 25, COLUMNS_A_PAGE = 24;
const LEGEND = {
  bad: "fails the gate", warn: "failed, does not block", flaky: "passed on a later attempt",
  good: "passed", expected: "meant to fail, and did", plain: "skipped",
};
const inThings = new Set(data.things?.trials);
const sameSquare = (a, b) => a.tier === b.tier && a.row === b.row && a.column === b.column;

function square(list) {
  const worst = worstFirst(list)[0], count = (test) => list.filter(test).length;
  const judged = count((t) => t.judged), passed = count((t) => t.passed), flaky = count((t) => t.earlier);
  const tone = worst.tone === "good" && list.some((t) => t.tone === "expected") ? "expected" : worst.tone;
  const rest = [...group(list.filter((t) => !t.judged), (t) => t.status)].map(([word, some]) => `${some.length} ${word}`);
  const remark = tone === "expected" ? " as expected" : faulty(worst) && worst.passed ? " unexpectedly" : "";
  const words = [judged && `${passed}/${judged}${remark}`, flaky && `${flaky} flaky`, ...rest].filter(Boolean).join(", ");
  const node = button(tone, () => openTrial(worst, { list: "square" }), `${SIGNS[tone]} ${words}`);
  node.ariaLabel = `${worst.scenario}, ${worst.column}: ${words}${judged ? " (passed of judged)" : ""}`;
  if (faulty(worst) && passed < judged) node.style.setProperty("--heat", `${100 - (70 * passed) / judged}%`);
  return node;
}

function table(rows, columns, ambiguous) {
  const body = rows.map((list) => {
    const { scenario, source } = list[0], byColumn = group(list, (t) => t.column);
    return el("tr", "", heading("row", scenario, ambiguous(scenario) && el("span", "dim", ` ${source}`)),
      columns.map((name) => gridCell(name, byColumn.has(name) && square(byColumn.get(name)))));
  });
  return grid(columns, body);
}

function drawMatrix(shown) {
  const byTier = group(shown.filter((t) => !inThings.has(t.index)), (t) => t.tier), verdicts = new Map(data.tiers);
  $("matrices").hidden = inThings.size > 0 && inThings.size === trials.length;
  const names = shown.length < trials.length ? byTier.keys() : new Set([...verdicts.keys(), ...byTier.keys()]);
  const tones = new Set(shown.map((t) => t.tone));
  $("legend").textContent = RANK.filter((tone) => tones.has(tone)).map((tone) => `${SIGNS[tone]} ${LEGEND[tone]}`)
    .concat(shown.some((t) => t.judged) ? "2/3 is two passes in three judged trials" : []).join(" · ");
  $("matrix").replaceChildren(...[...names].map((tier) => {
    const list = byTier.get(tier) ?? [], verdict = verdicts.get(tier);
    const rows = [...group(worstFirst(list), (t) => t.row).values()];
    const columns = [...group(list, (t) => t.column).keys()];
    const byName = group(rows, (row) => row[0].scenario), ambiguous = (name) => byName.get(name).length > 1;
    return el("div", "", el("h2", "", `Tier ${tier} `, verdict && el("span", `badge ${toneOf(verdict)}`, verdict),
      Object.hasOwn(data.stopped, tier) && el("span", "dim", ` ${data.stopped[tier]}`),
      shown.length < trials.length && el("span", "dim", " counting only the trials that match the filters")),
      rows.length && paged(columns, COLUMNS_A_PAGE, "Columns", (across) =>
        paged(rows, ROWS_A_PAGE, "Scenarios", (some) => table(some, across, ambiguous)),
      columns.indexOf(rows[0][0].column)));
  }));
}
