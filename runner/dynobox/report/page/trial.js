// The list of trials, and the chosen one in full.
const TRIALS_A_PAGE = 50;
const joined = (...parts) => parts.filter(Boolean).join(" · ");

function drawList(list, scope, chosen) {
  const sorted = worstFirst(list), scrolled = $("trials").querySelector(".rows")?.scrollTop ?? 0;
  $("count").textContent = `${number(list.length)} trial${list.length === 1 ? "" : "s"}${scope}`;
  $("trials").replaceChildren(paged(sorted, TRIALS_A_PAGE, "Trials", (some) =>
    roving(el("div", "rows", some.map((t) => {
      const row = button(t.tone, () => openTrial(t), `${SIGNS[t.tone]} ${t.scenario}`,
        el("small", "", joined(t.status, placeOf(t), shardOf(t))), faulty(t) && t.cause && el("small", "gist", t.cause));
      row.ariaCurrent = String(t === chosen);
      return row;
    })), () => true), sorted.indexOf(chosen)));
  // The list moves no further than the chosen row needs. scrollIntoView would move the page too.
  const row = $("trials").querySelector("[aria-current=true]"), box = row?.parentNode;
  if (row) box.scrollTop = Math.min(Math.max(scrolled, row.offsetTop + row.offsetHeight + 4 - box.clientHeight), row.offsetTop - 4);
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

// The one that was asked for comes first, then those that did not pass.
function claimsOf(t, asked) {
  const nodes = t.claims.map(claim), own = /^\d+$/.test(asked) && nodes[asked];
  if (own) Object.assign(own, { open: true, ariaCurrent: "true" });
  const rank = (node) => (node === own ? -1 : RANK.findIndex((tone) => node.classList.contains(tone)));
  return nodes.sort((a, b) => rank(a) - rank(b));
}

function entry([kind, title, detail, tone]) {
  const tint = (line) => ({ "+": "good", "-": "bad", "@": "plain" })[line[0]];
  const lines = kind !== "diff" ? detail
    : detail.split("\n").map((line) => (tint(line) ? el("span", tint(line), line) : `${line}\n`));
  const open = tone === "bad" || tone === "warn" || detail.length < (kind === "diff" ? 3000 : 300);
  return step(tone, kind, [el("code", "", title)], detail && el("pre", "", lines), open);
}

function timeline(t, kept) {
  if (!kept?.place) {
    const why = kept?.earlier ? "This attempt kept no evidence. For the failure's timeline, open report.html in the place named above."
      : !t.judged ? "The trial was not judged, so it has no evidence."
      : "Evidence was not kept for this trial. Rerun it with --keep all.";
    return [el("p", "dim", why)];
  }
  const home = data.uploaded ? "the artifact named above" : `the folder of the ${t.shard ? "shard" : "run"} that ran it`;
  const notice = {
    elsewhere: `Its evidence was not in this folder when the report was made. For the timeline, open report.html in ${home}.`,
    "left out": "The timeline was left out for size. dynobox show prints it from the evidence.",
    cut: "Parts were cut for size; the evidence has them whole.",
    unreadable: kept.problem,
  }[kept.state];
  return [notice && el("pre", "notice warn", notice), ...(kept.entries ?? []).map(entry)].filter(Boolean);
}

function drawTrial(t, view, listed) {
  if (!t) {
    const words = view.trial
      ? [el("h2", "", "No such trial"), el("p", "", "This report has no trial ", el("code", "", view.trial),
        ". The link may be cut short, or be for another run or shard. Choose a trial from the list.")]
      : trials.length && [el("h2", "", "No trial matches the filters"), el("p", "", "Change them, or press Clear.")];
    return $("trial").replaceChildren(...words || []);
  }
  const kept = data.timelines[t.index];
  const part = (title, nodes) => (nodes.length ? [el("h3", "", title), ...nodes] : []);
  const notices = (tone, list) => list.map((index) => el("pre", `notice ${tone}`, text(index)));
  const facts = Object.entries({
    where: joined(placeOf(t), shardOf(t), t.ms && `${(t.ms / 1000).toFixed(1)}s`),
    source: t.source, cost: t.cost, evidence: kept?.place, id: t.id,
  }).flatMap(([name, value]) => (value ? [el("dt", "", name), el("dd", name, value)] : []));
  $("trial").replaceChildren(el("div", t.tone === "expected" && "meant",
    el("h2", "", el("span", `badge ${t.tone}`, `${SIGNS[t.tone]} ${t.status}`), ` ${t.scenario}`),
    t.cause && el("p", `cause notice ${t.tone}`, t.cause),
    t.earlier && el("p", "cause notice flaky", `Flaky: ${t.earlier}`),
    kept?.earlier && el("p", "earlier", `The evidence of that failure is ${kept.earlier}.`),
    t.ruling && el("p", "", t.ruling),
    !listed && el("p", "dim", "The filters leave this trial out of the list."),
    el("dl", "facts", facts),
    part("Complaints", notices("warn", t.complaints)),
    part("Diagnostics", notices("bad", t.diagnostics.filter((index) => text(index) !== t.cause))),
    part("Warnings", notices("warn", t.warnings)),
    part("Claims", claimsOf(t, view.claim)), part("Timeline", timeline(t, kept)), part("Rerun", [el("pre", "", t.rerun)])));
}

// Focus alone would centre a trial that is taller than the window.
function revealTrial() {
  $("trial").focus({ preventScroll: true });
  $("trial").scrollIntoView({ block: "start" });
  $("trial").querySelector(".claim[aria-current] summary")?.scrollIntoView({ block: "nearest" });
}
