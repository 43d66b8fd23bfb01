"""What started a CI run, by the names that a tier's `events` may use."""

from collections.abc import Collection, Mapping

UNKNOWN_EVENT = "unknown"  # in a CI job that does not say

_GITHUB = """
    branch_protection_rule check_run check_suite create delete deployment deployment_status discussion
    discussion_comment dynamic fork gollum image_version issue_comment issues label merge_group milestone
    page_build public pull_request pull_request_review pull_request_review_comment pull_request_target push
    registry_package release repository_dispatch schedule status watch workflow_dispatch workflow_run
""".split()  # noqa: SIM905
# Each with the GitHub event that it also counts as, so that one suite file serves both.
_GITLAB = {
    "api": "workflow_dispatch",
    "chat": "workflow_dispatch",
    "external_pull_request_event": "pull_request",
    "merge_request_event": "pull_request",
    "merge_train": "merge_group",
    "pipeline": "workflow_run",
    "push": "push",
    "schedule": "schedule",
    "trigger": "repository_dispatch",
    "web": "workflow_dispatch",
    "webide": "workflow_dispatch",
}
EVENTS = tuple(dict.fromkeys((*_GITHUB, *_GITLAB)))
# The systems that do not set CI: Azure Pipelines, older Jenkins, TeamCity, CodeBuild and Bamboo.
_CI_MARKS = ("CI", "TF_BUILD", "JENKINS_URL", "TEAMCITY_VERSION", "CODEBUILD_BUILD_ID", "bamboo_buildKey")


def is_among(event: str | None, listed: Collection[str]) -> bool:
    return event in listed or _GITLAB.get(event or "") in listed


def event_in(env: Mapping[str, str], *, tiers_named: bool) -> str | None:
    """Outside GitHub, a job that names its tiers was started for them, so it has no event."""
    if event := env.get("GITHUB_EVENT_NAME"):
        return event
    if tiers_named:
        return None
    # A child pipeline's source hides its parent's, but it does inherit the merge request.
    if env.get("CI_MERGE_REQUEST_EVENT_TYPE") == "merge_train":
        return "merge_train"
    if env.get("CI_MERGE_REQUEST_IID"):
        return "merge_request_event"
    if (source := env.get("CI_PIPELINE_SOURCE")) in _GITLAB:
        return source
    in_ci = any(env.get(name, "").lower() not in ("", "0", "false") for name in _CI_MARKS)
    return UNKNOWN_EVENT if in_ci else None
