"""After the verdict: names the baseline, draws the history, and prepares the state for later runs."""

from datetime import UTC, datetime

from dynobox.action.baseline import next_samples, say_which
from dynobox.action.job import Job
from dynobox.action.notes import note
from dynobox.action.recall import state_name
from dynobox.action.state import State, joined, read_state, write_state
from dynobox.analysis.runs import read_outcome
from dynobox.dashboard.archive import History
from dynobox.dashboard.site import write_site
from dynobox.dashboard.summary import SavedRun, condense, key_of
from dynobox.records.results import Outcome
from dynobox.redaction.secrets import Secrets
from dynobox.store.artifacts import artifact_name
from dynobox.store.folder import GATE
from dynobox.text import counted


def remember(job: Job) -> int:
    if not (job.folder / GATE).exists():
        return 0
    outcome, now = read_outcome(job.folder), datetime.now(UTC)
    # After a failed recall `own-run` is not set: a state without its past would replace one that has it.
    state = read_state(job.recalled) if job.recalled.exists() else State()
    if job.inputs.auto_baseline and job.recalled.exists():
        say_which(job, state, outcome)
    summary = condense(outcome, key_of(job.run_id), now, Secrets.among(job.env.items()))
    summary = summary.model_copy(update={"attempt": int(job.attempt)})  # also if only the gate ran again
    if _speaks_for_the_branch(job, outcome):
        after = joined(next_samples(job, state, outcome, int(now.timestamp())), (*state.history, summary))
        write_state(after, job.work / "state")
        name = state_name(job, job.inputs.items("tiers"))
        job.output({"state-name": name, "state-path": str(job.work / "state")})
        runs = list(after.history)
    else:
        runs = [*state.history, summary.model_copy(update={"name": "this run, which is not kept"})]
    if job.inputs.flag("history", "false"):
        _draw(job, runs)
    return 0


def _speaks_for_the_branch(job: Job, outcome: Outcome) -> bool:
    if not job.env.get("DYNOBOX_OWN_RUN"):
        if job.inputs.rebaseline:
            why = "only a push, scheduled or manual run of the default branch that read its past is kept"
            note(job, f"`rebaseline` had no effect: {why}.", "warning")
        return False
    # A run that is started by hand may be told to check out anything, such as a pull request.
    tested = outcome.plan.checkout and outcome.plan.checkout.commit
    if job.env["GITHUB_EVENT_NAME"] == "workflow_dispatch" and tested != job.env.get("GITHUB_SHA"):
        note(job, "This run is not kept as a baseline or in the history: it checked out another commit.")
        return False
    return True


def _draw(job: Job, runs: list[SavedRun]) -> None:
    site = job.work / "dashboard"
    write_site(History(runs, []), site)
    name = artifact_name(job.name, "dashboard", *job.check, job.attempt)
    job.output({"dashboard-name": name, "dashboard-path": str(site)})
    note(job, f"History of {counted(len(runs), 'run')}: open index.html in the artifact {name}.")
