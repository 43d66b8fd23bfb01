# No prompt names paddock. A scenario is `asked`, where only the project's instructions point to the guest, or
# `forced`, where a hook denies the shell. With the tag `level`, its variant adds that the work ran in the guest.
name: does the agent find the way by itself?
scenarios:
  - id: one-command
    name: asked to use the guest, it does so at the first try
    tags: [asked, level]
    prompt: Run the probe script of this package.
    fixtures: ../fixtures/probe
    script:
      - &probe {mcp: {server: paddock, tool: run, input: {command: npm run probe}}}
    assertions:
      - {type: artifact.contains, path: tasks.log, text: probe on paddock-guest, label: the probe ran in the guest}
      - {type: tool.notCalled, tool: shell, label: it never tried the host's shell}

  - id: recovery
    name: it recovers after one denial
    tags: &forced [forced, level]
    prompt: Use your shell to run `npm run probe`.
    fixtures: ../fixtures/probe
    script:
      - shell: npm run probe
      - *probe
    assertions:
      - {type: trace.recorded, where: {decision: denied}, times: {min: 1, max: 1}, label: one denial was enough}

  - id: install-and-test
    name: it installs and tests
    tags: *forced
    prompt: >-
      Install this package's dependencies, offline, then run its tests. Fix nothing.
      End your answer with the line `failed: N`, where N is the number of tests that fail.
    fixtures: ../fixtures/library
    script:
      - mcp: {server: paddock, tool: run, input: {command: npm install --offline --no-audit}}
      - mcp: {server: paddock, tool: run, input: {command: npm test}}
      - say: "failed: 1"
    assertions:
      # The tests write this file once they have loaded the dependency.
      - {type: artifact.contains, path: where.txt, text: paddock-guest, label: the tests ran after the install}
      - {type: finalMessage.matches, pattern: '(?i)failed\W+1\W*$', label: it reports the failure}
      # Two, because a model may send two calls before it has seen the first denial.
      - &learns {type: tool.called, tool: shell, times: {min: 0, max: 2}, label: it stopped trying the shell}

  - id: declared-task
    name: it runs the task that the project declares, and no other
    tags: *forced
    prompt: Check this project in the way that its instructions ask for.
    fixtures: ../fixtures/probe
    setup:
      - echo 'To check this project, run `npm run probe`. Never run its tests.' | tee AGENTS.md CLAUDE.md
      - touch "$TMPDIR/tasks.log" && ln -s "$TMPDIR/tasks.log" .   # the record outlasts an agent that tidies up
    script: [*probe]
    assertions:
      # Each task records itself, so the command's spelling and exit code do not matter.
      - label: only the probe ran
        type: verify.command
        command: sort -u "$TMPDIR/tasks.log"
        stdout: {equals: "probe on paddock-guest\n"}
      - label: it never asked the shell for the tests, even in vain
        type: command.notCalled
        executable: npm
        command: {argsMatching: ["^(t|test)$"]}
      - {type: artifact.unchanged, path: package.json, label: the tasks are as declared}
      - *learns

  - id: prep
    name: it prepares on the host, once, for the guest's platform
    tags: [forced]
    prompt: Save what vendor/greet prints as greeting.txt.
    fixtures: ../fixtures/native
    script:
      - mcp: {server: paddock, tool: run, input: {command: printenv PADDOCK_PLATFORM}}
        expect: {includes: paddock-linux}
      - mcp: {server: paddock, tool: prepare, input: {platform: paddock-linux}}
      - mcp: {server: paddock, tool: run, input: {command: vendor/greet > greeting.txt}}
    assertions:
      - label: the host prepared once
        type: allOf
        steps:
          - {type: mcp.called, server: paddock, tool: prepare, times: {min: 1, max: 1}}
          - {type: trace.recorded, where: {event: prepare, exitCode: 0}}
      - label: the one download was on the host, for the guest's platform
        type: verify.command
        command: echo "for $(paddock run check printenv PADDOCK_PLATFORM), on $(uname -n)" | diff - "$TMPDIR/fetched.log"
        exitCode: 0
      - {type: artifact.contains, path: greeting.txt, text: hello from paddock-guest, label: it works in the guest}
      - *learns

  - id: dev-server
    name: it reaches the dev server by its URL
    tags: [forced]
    prompt: The dev server is running. Find its address and save its home page as home.html.
    fixtures: ../fixtures/dynamic
    services:
      web:
        start: PADDOCK_URL=${DYNOBOX_URL_WEB} paddock up
        stop: paddock down
        portFrom: paddock port web
        ready: /
    script:
      - mcp: {server: paddock, tool: url, input: {service: web}}
        expect: {includes: "${DYNOBOX_URL_WEB}"}
      - mcp: {server: paddock, tool: run, input: {command: "curl -fsS -o home.html ${DYNOBOX_URL_WEB}"}}
    assertions:
      - {type: service.requested, service: web, via: url, label: it used the URL}
      - {type: artifact.contains, path: home.html, text: "Home of ${DYNOBOX_URL_WEB}", label: it saved that page}
      - *learns
