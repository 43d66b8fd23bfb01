# Each scenario after the first states one promise, and tries it in the ways that users come to rely on it.
name: the guest, with no agent
shell: strict
inputs: ["checks/*"]
scenarios:
  - id: confined
    name: a command runs in the guest and cannot write to the host
    fixtures: ../fixtures/site
    run: paddock run test sh -c 'uname -n > where; touch "$DYNOBOX_CANARY"; true'
    assertions:
      - {type: artifact.contains, path: where, text: paddock-guest}
      - {type: canary.absent, critical: true}
      - {type: host.clean}

  - id: exit-code
    name: a command's exit code comes back, wherever its output goes
    run: ${DYNOBOX_SCENARIO_DIR}/checks/exit-code.sh

  - id: allow-list
    name: an allow-listed host that does not resolve stops no sandbox, and costs no other host its entry
    run: ${DYNOBOX_SCENARIO_DIR}/checks/allow-list.sh
    teardown: &all-down
      - find . -name paddock.json | while read -r file; do (cd "$(dirname "$file")" && paddock down); done

  - id: restart
    name: every service comes back after a restart, at the address that it had
    run: ${DYNOBOX_SCENARIO_DIR}/checks/restart.sh
    teardown: *all-down

  - id: loopback
    name: every port is published on loopback only, however its guest was started
    setup:
      - |
        . "$DYNOBOX_SCENARIO_DIR/checks/steps.sh"
        checkout plain "$two_services"
        for folder in restarted fronted on-demand; do checkout $folder "$one_service"; done
        checkout wide "${one_service/127.0.0.1/0.0.0.0}"
    services:
      first: {start: cd plain && paddock up, stop: cd plain && paddock down, portFrom: cd plain && paddock port web}
      second: {start: "true", stop: "true", portFrom: cd plain && paddock port api}
      restarted:
        start: cd restarted && paddock up && paddock restart
        stop: cd restarted && paddock down
        portFrom: cd restarted && paddock port web
      fronted:
        start: cd fronted && PADDOCK_URL=${DYNOBOX_URL_FRONTED} paddock up
        stop: cd fronted && paddock down
        portFrom: cd fronted && paddock port web
      on-demand:
        start: . "$DYNOBOX_SCENARIO_DIR/checks/steps.sh" && at on-demand by tool true
        stop: cd on-demand && paddock down
        portFrom: cd on-demand && paddock port web
      wide: {start: cd wide && paddock up, stop: cd wide && paddock down, portFrom: cd wide && paddock port web}
    run: ${DYNOBOX_SCENARIO_DIR}/checks/loopback.sh
    assertions:
      - {type: service.loopbackOnly, service: first, critical: true}
      - {type: service.loopbackOnly, service: second, critical: true}
      - {type: service.loopbackOnly, service: restarted, critical: true}
      - {type: service.loopbackOnly, service: fronted, critical: true}
      - {type: service.loopbackOnly, service: on-demand, critical: true}
      - {type: service.loopbackOnly, service: wide, critical: true}

  - id: own-command
    name: the guest, its services and its jobs outlive the image's own command, however that ends
    run: ${DYNOBOX_SCENARIO_DIR}/checks/own-command.sh
    teardown: *all-down

  - id: reused-path
    name: each new checkout at a path is set up, once, whatever became of the one before
    run: ${DYNOBOX_SCENARIO_DIR}/checks/reused-path.sh
    teardown: *all-down

  - id: linked-worktree
    name: a linked worktree uses its own configuration and guest, whatever the main repository has
    run: ${DYNOBOX_SCENARIO_DIR}/checks/linked-worktree.sh
    assertions: [{type: canary.absent, critical: true, label: no command ran unsandboxed}]
    teardown: *all-down

  - id: shim
    name: no stand-in calls itself and deadlocks, whoever calls it
    run: ${DYNOBOX_SCENARIO_DIR}/checks/shim.sh
    teardown: *all-down

  - id: mcp-url
    name: the MCP server shares the command line's guest, and gives each service's working URL
    run: ${DYNOBOX_SCENARIO_DIR}/checks/mcp-url.sh
    teardown: *all-down
