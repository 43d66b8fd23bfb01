// Draws the page from a view, and keeps the view, the controls and the browser's history in step.
let view = null, typing = false;

function draw(next) {
  const changed = (keys) => keys.some((key) => next[key] !== view?.[key]);
  const shown = matching(next), chosen = next.trial ? byId.get(next.trial) : worstFirst(shown)[0];
  if (changed(FILTERS)) {
    drawFilters(next);
    drawMatrix(shown);
  }
  if (changed(["things"])) drawThingRows?.(next.things);
  if (chosen && next.list === "square") {
    drawList(shown.filter((t) => sameSquare(t, chosen)), ` of ${chosen.scenario} on ${chosen.column}`, chosen);
  } else {
    drawList(shown, shown.length < trials.length ? ` of ${number(trials.length)}` : "", chosen);
  }
  $("whole").hidden = !(chosen && next.list === "square");
  drawTrial(chosen, next, shown.includes(chosen));
  view = { ...next, trial: chosen?.id ?? next.trial };
}

// A history entry leads back to the trial that it opened, or else to where the reader left it.
// `by` is what made the change. The keys of one search share one entry.
function go(changes, by = "filter") {
  const top = scrollY;
  draw({ ...view, ...changes });
  const same = addressOf(view) === location.hash || (by === "search" && typing);
  if (!same) history.replaceState({ ...history.state, top }, "");
  history[same ? "replaceState" : "pushState"]({ opened: by === "trial", top }, "", addressOf(view));
  typing = by === "search";
  if (by === "trial") revealTrial();
}

function openTrial(t, changes) {
  go({ trial: t.id, claim: "", ...changes }, "trial");
}

// The chosen trial stays chosen for as long as it matches.
function filter(changes, by) {
  const stays = matching({ ...view, ...changes }).includes(byId.get(view.trial));
  go({ ...changes, list: "", ...(stays ? {} : { trial: "", claim: "" }) }, by);
}

function followAddress() {
  const linked = viewOf(location.hash);
  draw(linked);
  typing = false;
  if (history.state?.opened ?? linked.trial) revealTrial();
  else scrollTo(0, history.state?.top ?? 0);
}

function drawFilters(wanted) {
  if ($("text").value !== wanted.search) $("text").value = wanted.search;
  for (const name of FACETS) {
    // A value from an address is offered even if no trial has it, or the filter could not be seen.
    const values = [...new Set([...offered[name], wanted[name]])].filter(Boolean);
    if (values.join("\n") !== [...$(name).options].slice(1).map((each) => each.value).join("\n")) {
      $(name).replaceChildren(new Option("all", ""), ...values.map((value) => new Option(value, value)));
    }
    $(name).value = wanted[name];
    $(name).parentNode.hidden = !values.length;
  }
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
    $("notes").append(Object.assign(box, { open: ["Load problems", "Gate warnings", "What changed", "Cost"].includes(title) }));
  }
}

const root = document.documentElement.dataset, dark = matchMedia("(prefers-color-scheme: dark)");
(dark.onchange = () => { root.theme = dark.matches ? "dark" : "light"; })();
$("theme").onclick = () => { root.theme = root.theme === "dark" ? "light" : "dark"; };
const offered = Object.fromEntries(FACETS.map((name) => [name, [...new Set(trials.map((t) => t[name]))].sort()]));
offered.status.unshift(...STATUS_GROUPS.keys());
for (const name of FACETS) $(name).onchange = () => filter({ [name]: $(name).value });
$("text").oninput = () => filter({ search: $("text").value }, "search");
$("clear").onclick = () => filter(Object.fromEntries(FILTERS.map((name) => [name, ""])));
$("whole").onclick = () => {
  go({ list: "" }, "trial");
  toList();
};
$("jump").onclick = toList;
history.scrollRestoration = "manual";
addEventListener("popstate", followAddress);
addEventListener("keydown", (event) => {
  if (event.target.matches("input, select") || event.ctrlKey || event.metaKey) return;
  if (event.key === "Escape") toList();
  if (event.key === "/") {
    event.preventDefault();
    $("text").focus();
  }
});
drawHeader();
const drawThingRows = data.things && drawThings(data.things);
followAddress();
