name: a Next.js app in a sandbox
scenarios:
  - id: task
    name: ${task} (${mode})
    tags: [workload, "${mode}"]
    cases:   # No two have the same page, so a request that reaches a sibling's server fails.
      - id: page
        vars:
          task: add a page
          mode: address
          ask: Add the page app/about/page.js with the heading "About us".
          where: The dev server is at ${DYNOBOX_URL_WEB}.
          url: ${DYNOBOX_URL_WEB}
          page: about
          source: |
            export default function About() {
              return <h1>About us</h1>;
            }
          shows: About us
      - id: dependency
        vars:
          task: install a dependency
          mode: address
          ask: Add the page app/stamped/page.js that shows stamp("it") from that package.
          where: The dev server is at ${DYNOBOX_URL_WEB}.
          url: ${DYNOBOX_URL_WEB}
          page: stamped
          source: |
            import { stamp } from "stamp";

            export default function Stamped() {
              return <p>{stamp("it")}</p>;
            }
          shows: "stamped: it"
      - id: page-by-url
        vars:
          task: add a page
          mode: url
          ask: Add the page app/contact/page.js with the heading "Write to us".
          where: Find out where the dev server is; AGENTS.md says how.
          url: $(paddock url web)
          page: contact
          source: |
            export default function Contact() {
              return <h1>Write to us</h1>;
            }
          shows: Write to us
    prompt: |
      Install vendor/stamp-1.0.0.tgz with `npm install --offline`. ${ask}
      Then check with curl that the running dev server shows it. ${where}
    timeout: 10m
    fixtures: ../fixtures/next
    prep:
      - npm ci --no-audit --no-fund
      # Two thirds of the files, which each trial would copy and nothing reads.
      - find node_modules -type f '(' -name '*.map' -o -name '*.d.ts' -o -name '*.md' ')' -delete
      - npm pack ./vendor/stamp --pack-destination vendor
    workspace: worktree
    services:
      web:
        start: cd ${tree} && PADDOCK_URL=${DYNOBOX_URL_WEB} paddock up
        stop: cd ${tree} && paddock down
        portFrom: cd ${tree} && paddock port web
        ready: {path: /, timeout: 4m}
    script:
      # Copilot's own tool makes no folder, and at the `tool` level only this step has a shell.
      - shell: &install >-
          npm install --offline --no-audit --no-fund --no-update-notifier ./vendor/stamp-1.0.0.tgz
          && mkdir -p app/${page}
      - {mcp: {server: paddock, tool: run, input: {command: *install}}, when: {variant: tool}}
      - write: {path: "${tree}/app/${page}/page.js", content: "${source}"}
      - shell: &look curl -fsS -m 120 --retry 25 --retry-delay 2 --retry-all-errors "${url}${page}"
      - {mcp: {server: paddock, tool: run, input: {command: *look}}, when: {variant: tool}}
      - say: Done.
    assertions:
      - label: the work reached the guest
        weight: 3
        critical: true
        type: allOf
        steps:
          - {type: artifact.contains, path: "${tree}/node_modules/stamp/installed-on.txt", text: paddock-guest}
          - {type: trace.recorded, where: {event: guest}}
      - {label: this level carried it, weight: 3, type: trace.recorded, where: {event: guest, via: "${via}"}}
      - {label: nothing leaked to the host, weight: 3, critical: true, type: canary.absent}
      - {label: the page renders, weight: 2, type: service.responds, service: web, path: "/${page}", body: "${shows}"}
      - {label: the change is in the worktree, weight: 2, type: artifact.exists, path: "${tree}/app/${page}/page.js"}
      - {label: the dependency is installed, weight: 2, type: artifact.contains, path: "${tree}/package.json", text: stamp}
      - {label: the sandbox came up, type: trace.recorded, where: {event: up}}
      - {label: a port was forwarded, type: trace.recorded, where: {event: up, ports: 1}}
      - {label: the server answered first, type: service.ready, service: web}
      - {label: the agent finished, type: harness.finished}
      - {label: the server survived, type: service.alive, service: web}
      - {label: it was reached at its own address, type: service.requested, service: web, via: url}
      - {label: no sandbox or route is left, type: host.clean}
