name: dynobox
description: Run scenarios through real coding-agent CLIs and turn the evidence into a check
branding:
  icon: check-square
  color: green

inputs:
  command:
    description: plan, run or gate. Default is to do all three in this job
  check:
    description: Run dynobox check on what the repository ships, in place of written scenarios. This runs its code
    default: "false"
  shards:
    description: For plan, the most jobs to divide the trials among. Default is 1
  shard:
    description: For run, the shard from the plan's matrix
  deadline:
    description: Stop in order after this long, such as 20m
  comment:
    description: Keep one comment on the pull request up to date
    default: "false"
  token:
    description: Used only to post the comment, to read the default branch's artifacts and to fetch the base commit
    default: ${{ github.token }}
  path:
    description: Scenario files or folders, one a line, or the folder to check, relative to working-directory. Default is that folder
  tiers:
    description: Tiers to run, separated by commas or lines. Default is all
  scenarios:
    description: Globs on scenario names or ids, separated by commas or lines. Default is all
  tags:
    description: Only scenarios with one of these tags, separated by commas or lines
  changed:
    description: On a pull request or in a merge queue, run only what the change affects. auto, or the branch or commit to compare with
  harnesses:
    description: Harnesses that replace those of the suite, as HARNESS or HARNESS@VERSION, separated by commas or lines
  models:
    description: One model for all harnesses, or one for each in the same order
  iterations:
    description: Trials for each cell
  jobs:
    description: Trials that run at once
  fail-fast:
    description: Stop this job's trials once the run is certain to fail
    default: "false"
  keep:
    description: Whose evidence to keep, one of failed, all and none
  baseline:
    description: For gates with noRegression, auto for the default branch's latest results, or the folder or zip of an earlier run
  rebaseline:
    description: On the default branch, make this run the baseline even where it is red
    default: "false"
  history:
    description: Upload a dashboard of the default branch's runs as an artifact
    default: "false"
  save-run:
    description: Post a summary to the dashboard server in DYNOBOX_API_URL or DYNOBOX_UPLOAD_URL
    default: "false"
  install:
    description: Install the pinned agent CLIs that the plan needs
    default: "true"
  name:
    description: Names the run and its artifacts. Each use in one workflow run needs its own
  upload:
    description: Upload results and evidence as artifacts
    default: "true"
  working-directory:
    description: Folder to run in
    default: .

outputs:
  matrix:
    description: From plan, JSON for strategy.matrix. Each entry has shard and runsOn
    value: ${{ steps.dynobox.outputs.matrix }}
  trials:
    description: From plan, the number of trials, without the unaffected ones. With 0, no shard needs to start
    value: ${{ steps.dynobox.outputs.trials }}
  verdict:
    description: failed when the step is red, else passed, advisory or not-run
    value: ${{ steps.dynobox.outputs.verdict || 'failed' }}
  tiers:
    description: JSON object with the verdict and reasons of each tier
    value: ${{ steps.dynobox.outputs.tiers || '{}' }}
  passed:
    description: Number of trials that passed
    value: ${{ steps.dynobox.outputs.passed }}
  failed:
    description: Number of trials that neither passed nor were skipped
    value: ${{ steps.dynobox.outputs.failed }}
  skipped:
    description: Number of trials that were skipped
    value: ${{ steps.dynobox.outputs.skipped }}
  junit:
    description: Absolute path of the JUnit report, or empty when none was written
    value: ${{ steps.dynobox.outputs.junit }}
  run-dir:
    description: Absolute path of a copy of the results and evidence that is safe to upload, or empty when there are none
    value: ${{ steps.finish.outputs.run-dir }}
  evidence-url:
    description: Address of the evidence artifact, or empty when none was uploaded
    value: ${{ steps.evidence.outputs.artifact-url }}
  dashboard-dir:
    description: With history, the absolute path of the dashboard, a static site
    value: ${{ steps.remember.outputs.dashboard-path }}

runs:
  using: composite
  steps:
    # cmd, because a self-hosted Windows runner may have no bash.
    - id: windows
      name: Refuse Windows
      if: runner.os == 'Windows'
      shell: cmd # zizmor: ignore[misfeature]
      run: |
        echo ::error title=dynobox::dynobox does not run on Windows. Give this job a Linux or macOS runner, such as runs-on: ubuntu-latest
        exit 1

    # It fails on a distribution that it has no build for.
    - id: python
      continue-on-error: true
      uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
      with:
        python-version: "3.13"
        update-environment: false

    # That Python looks for its library under /opt/hostedtoolcache, where a container job or a
    # self-hosted runner may not have put it.
    - id: interpreter
      name: Choose a Python that starts
      shell: bash
      env:
        DYNOBOX_PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        for python in "$DYNOBOX_PYTHON" python3 python3.14 python3.13 python3.12 python3.11; do
          if "$python" -I -S -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2> /dev/null; then
            if [ "$python" != "$DYNOBOX_PYTHON" ]; then
              echo "dynobox: actions/setup-python has no Python that starts here, so the job's $python is used"
            fi
            echo "path=$python" >> "$GITHUB_OUTPUT"
            exit 0
          fi
        done
        echo "::error title=dynobox::actions/setup-python has no Python that starts here, and the job has no python3 of 3.11 or later. Install one, with pip or venv, in an earlier step"
        exit 1

    - id: runner
      name: Name the runner's cache
      shell: bash
      env:
        DYNOBOX_PYTHON: ${{ steps.interpreter.outputs.path }}
      run: exec "$DYNOBOX_PYTHON" -I "$GITHUB_ACTION_PATH/scripts/bootstrap.py" "$RUNNER_TEMP/dynobox-runner" --key >> "$GITHUB_OUTPUT"

    - id: cached-runner
      name: Restore dynobox
      continue-on-error: true
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/dynobox-runner
        key: ${{ steps.runner.outputs.key }}

    - id: bootstrap
      name: Install dynobox
      shell: bash
      env:
        DYNOBOX_PYTHON: ${{ steps.interpreter.outputs.path }}
      run: exec "$DYNOBOX_PYTHON" -I "$GITHUB_ACTION_PATH/scripts/bootstrap.py" "$RUNNER_TEMP/dynobox-runner"

    # Caches of programs are saved before any trial runs, so that none can change them for later jobs.
    - id: save-runner
      name: Cache dynobox
      if: steps.cached-runner.outputs.cache-hit != 'true'
      continue-on-error: true
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/dynobox-runner
        key: ${{ steps.runner.outputs.key }}

    # It saves them in its work folder, where the later steps find them.
    - id: begin
      name: Read the inputs
      shell: bash
      env:
        DYNOBOX_INPUT_COMMAND: ${{ inputs.command }}
        DYNOBOX_INPUT_CHECK: ${{ inputs.check }}
        DYNOBOX_INPUT_PATH: ${{ inputs.path }}
        DYNOBOX_INPUT_TIERS: ${{ inputs.tiers }}
        DYNOBOX_INPUT_SCENARIOS: ${{ inputs.scenarios }}
        DYNOBOX_INPUT_TAGS: ${{ inputs.tags }}
        DYNOBOX_INPUT_CHANGED: ${{ inputs.changed }}
        DYNOBOX_INPUT_HARNESSES: ${{ inputs.harnesses }}
        DYNOBOX_INPUT_MODELS: ${{ inputs.models }}
        DYNOBOX_INPUT_ITERATIONS: ${{ inputs.iterations }}
        DYNOBOX_INPUT_SHARDS: ${{ inputs.shards }}
        DYNOBOX_INPUT_SHARD: ${{ inputs.shard }}
        DYNOBOX_INPUT_JOBS: ${{ inputs.jobs }}
        DYNOBOX_INPUT_FAIL_FAST: ${{ inputs.fail-fast }}
        DYNOBOX_INPUT_KEEP: ${{ inputs.keep }}
        DYNOBOX_INPUT_DEADLINE: ${{ inputs.deadline }}
        DYNOBOX_INPUT_BASELINE: ${{ inputs.baseline }}
        DYNOBOX_INPUT_REBASELINE: ${{ inputs.rebaseline }}
        DYNOBOX_INPUT_HISTORY: ${{ inputs.history }}
        DYNOBOX_INPUT_SAVE_RUN: ${{ inputs.save-run }}
        DYNOBOX_INPUT_INSTALL: ${{ inputs.install }}
        DYNOBOX_INPUT_NAME: ${{ inputs.name }}
        DYNOBOX_INPUT_UPLOAD: ${{ inputs.upload }}
        DYNOBOX_INPUT_COMMENT: ${{ inputs.comment }}
      run: exec "$RUNNER_TEMP/dynobox-runner/bin/python" -I -u -m dynobox action begin 2>&1

    - id: plans
      name: Download the plan
      if: steps.begin.outputs.plans != ''
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        pattern: ${{ steps.begin.outputs.plans }}
        path: ${{ steps.begin.outputs.work }}/plans

    - id: results
      name: Download results
      if: steps.begin.outputs.results != ''
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        pattern: ${{ steps.begin.outputs.results }}
        path: ${{ steps.begin.outputs.work }}/results

    - id: earlier
      name: Download the earlier attempts
      if: steps.begin.outputs.earlier != ''
      continue-on-error: true
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        pattern: ${{ steps.begin.outputs.earlier }}
        path: ${{ steps.begin.outputs.work }}/earlier

    # "Re-run all jobs" drops the artifacts, and must not clear a failure that no re-run clears.
    - id: attempts
      name: Restore the earlier attempts
      if: steps.begin.outputs.attempts-key != '' && github.run_attempt != '1'
      continue-on-error: true
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.begin.outputs.attempts-path }}
        key: ${{ steps.begin.outputs.attempts-key }}
        restore-keys: ${{ steps.begin.outputs.attempts-prefix }}

    # A step that gets the token loads no suite, and never runs beside a trial.
    - id: recall
      name: Fetch the baseline and history
      if: steps.begin.outputs.recall != ''
      shell: bash
      env:
        DYNOBOX_WORK: ${{ steps.begin.outputs.work }}
        DYNOBOX_INPUT_TOKEN: ${{ inputs.token }}
      run: exec "$RUNNER_TEMP/dynobox-runner/bin/python" -I -u -m dynobox action recall 2>&1

    - id: base
      name: Fetch the base commit
      if: steps.begin.outputs.base != ''
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        DYNOBOX_WORK: ${{ steps.begin.outputs.work }}
        DYNOBOX_INPUT_TOKEN: ${{ inputs.token }}
      run: exec "$RUNNER_TEMP/dynobox-runner/bin/python" -I -u -m dynobox action base 2>&1

    - id: timings
      name: Restore timings
      if: inputs.command == 'plan'
      continue-on-error: true
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.begin.outputs.timings-path }}
        key: ${{ steps.begin.outputs.timings-key }}
        restore-keys: ${{ steps.begin.outputs.timings-prefix }}

    - id: clis
      name: List the agent CLIs
      if: steps.begin.outputs.install != ''
      continue-on-error: true
      shell: bash
      working-directory: ${{ inputs.command == 'gate' && '.' || inputs.working-directory }}
      env:
        DYNOBOX_WORK: ${{ steps.begin.outputs.work }}
      run: exec "$RUNNER_TEMP/dynobox-runner/bin/python" -I -u -m dynobox action clis 2>&1

    - id: cached-clis
      name: Restore the agent CLIs
      if: steps.clis.outputs.key != ''
      continue-on-error: true
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.clis.outputs.path }}
        key: ${{ steps.clis.outputs.key }}

    - id: fetch
      name: Install the agent CLIs
      if: steps.clis.outputs.key != '' && steps.cached-clis.outputs.cache-hit != 'true'
      continue-on-error: true
      shell: bash
      working-directory: ${{ inputs.command == 'gate' && '.' || inputs.working-directory }}
      env:
        DYNOBOX_WORK: ${{ steps.begin.outputs.work }}
      run: exec "$RUNNER_TEMP/dynobox-runner/bin/python" -I -u -m dynobox action fetch 2>&1

    - id: save-clis
      name: Cache the agent CLIs
      if: steps.fetch.outputs.complete != ''
      continue-on-error: true
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.clis.outputs.path }}
        key: ${{ steps.clis.outputs.key }}

    - id: equip
      name: Give the runner what the trials need
      if: steps.begin.outputs.equip != ''
      continue-on-error: true
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        DYNOBOX_WORK: ${{ steps.begin.outputs.work }}
      run: exec "$RUNNER_TEMP/dynobox-runner/bin/python" -I -u -m dynobox action equip 2>&1

    - id: rerun
      name: Take over the earlier attempt
      if: steps.begin.outputs.earlier != ''
      continue-on-error: true
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        DYNOBOX_WORK: ${{ steps.begin.outputs.work }}
      run: exec "$RUNNER_TEMP/dynobox-runner/bin/python" -I -u -m dynobox action rerun 2>&1

    - id: dynobox
      name: Run dynobox
      shell: bash
      working-directory: ${{ inputs.command == 'gate' && '.' || inputs.working-directory }}
      env:
        DYNOBOX_WORK: ${{ steps.begin.outputs.work }}
        DYNOBOX_ARTIFACTS: ${{ steps.begin.outputs.artifacts }}
      # exec, because a cancelled job signals only the step's first process. One stream keeps lines in order.
      run: exec "$RUNNER_TEMP/dynobox-runner/bin/python" -I -u -m dynobox action perform 2>&1

    - id: remember
      name: Update the baseline and history
      if: ${{ !cancelled() && steps.begin.outputs.recall != '' }}
      continue-on-error: true
      shell: bash
      env:
        DYNOBOX_WORK: ${{ steps.begin.outputs.work }}
        DYNOBOX_OWN_RUN: ${{ steps.recall.outputs.own-run }}
      run: exec "$RUNNER_TEMP/dynobox-runner/bin/python" -I -u -m dynobox action remember 2>&1

    - id: finish
      name: Collect the artifacts
      if: always() && steps.begin.outputs.work != ''
      shell: bash
      env:
        DYNOBOX_WORK: ${{ steps.begin.outputs.work }}
      run: exec "$RUNNER_TEMP/dynobox-runner/bin/python" -I -u -m dynobox action finish 2>&1

    - name: Upload results
      if: always() && steps.finish.outputs.results-path != ''
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.finish.outputs.results-name }}
        path: ${{ steps.finish.outputs.results-path }}
        if-no-files-found: error
        include-hidden-files: true

    - id: evidence
      name: Upload evidence
      if: always() && steps.finish.outputs.evidence-path != ''
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.finish.outputs.evidence-name }}
        path: ${{ steps.finish.outputs.evidence-path }}
        if-no-files-found: error
        include-hidden-files: true

    - id: save-attempts
      name: Cache the results for a re-run
      if: always() && steps.finish.outputs.attempts != '' && steps.dynobox.outputs.verdict == 'failed'
      continue-on-error: true
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.begin.outputs.attempts-path }}
        key: ${{ steps.begin.outputs.attempts-key }}

    - name: Upload the baseline and history
      if: always() && steps.remember.outputs.state-path != ''
      continue-on-error: true
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.remember.outputs.state-name }}
        path: ${{ steps.remember.outputs.state-path }}
        if-no-files-found: error
        overwrite: true

    - name: Upload the dashboard
      if: always() && steps.remember.outputs.dashboard-path != ''
      continue-on-error: true
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.remember.outputs.dashboard-name }}
        path: ${{ steps.remember.outputs.dashboard-path }}
        if-no-files-found: error
        include-hidden-files: true

    - id: save-timings
      name: Cache timings
      if: always() && steps.dynobox.outputs.timed != ''
      continue-on-error: true
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.begin.outputs.timings-path }}
        key: ${{ steps.begin.outputs.timings-key }}

    # A cancelled step has ten seconds, and those after it have five minutes. The uploads come first.
    - id: teardown
      name: Finish the teardown
      if: always() && steps.dynobox.outputs.verdict != ''
      continue-on-error: true
      shell: bash
      env:
        DYNOBOX_WORK: ${{ steps.begin.outputs.work }}
      run: exec "$RUNNER_TEMP/dynobox-runner/bin/python" -I -u -m dynobox action teardown 2>&1

    - id: comment
      name: Comment on the pull request
      if: ${{ !cancelled() && steps.begin.outputs.comment != '' }}
      continue-on-error: true
      shell: bash
      env:
        DYNOBOX_WORK: ${{ steps.begin.outputs.work }}
        DYNOBOX_INPUT_TOKEN: ${{ inputs.token }}
      run: exec "$RUNNER_TEMP/dynobox-runner/bin/python" -I -u -m dynobox action comment 2>&1
