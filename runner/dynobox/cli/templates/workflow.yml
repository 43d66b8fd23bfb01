name: dynobox

# Do not filter pull requests by path or branch: a required check that never starts blocks the merge for ever.
on:
  pull_request:
  push:
    branches: [BRANCH] # other branches are checked through their pull requests
  merge_group:
  workflow_dispatch: # renews a baseline that has expired, which no pull request can
    inputs:
      rebaseline:
        description: Accept this run as the baseline, even where it is worse
        type: boolean

# A newer commit ends the run of its pull request. No other run is cancelled or held back.
concurrency:
  group: ${{ github.workflow }}-${{ github.event.pull_request.number || github.run_id }}
  cancel-in-progress: true

permissions:
  contents: read

jobs:
  plan:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
      trials: ${{ steps.plan.outputs.trials }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - id: plan
        uses: org/dynobox@v1
        with:
          command: plan
          shards: 3
          changed: auto # a pull request runs what it affects, and a push runs everything

  run:
    name: shard ${{ matrix.shard }}
    needs: plan
    if: needs.plan.outputs.trials != '0'
    runs-on: ${{ matrix.runsOn }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: org/dynobox@v1
        with:
          command: run
          shard: ${{ matrix.shard }}
          deadline: 25m
        # A tier on a live model needs its key here, and nowhere else:
        # env:
        #   ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}

  # Make this job the required check. GitHub counts a skipped job as passed, so it always runs.
  gate:
    needs: [plan, run]
    if: always()
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
      actions: read # for the default branch's earlier runs
    steps:
      - uses: org/dynobox@v1
        with:
          command: gate
          baseline: auto
          rebaseline: ${{ inputs.rebaseline || false }}
          history: true
