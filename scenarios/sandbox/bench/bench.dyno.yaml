# Each scenario runs the same ten commands. The tier is `timed`, so its table has the median of each.
name: what the guest costs
scenarios:
  - id: on-the-host
    name: ten commands on the host
    run: for n in 1 2 3 4 5 6 7 8 9 10; do uname -n || exit; done
    assertions: [{type: host.clean}]
  - id: in-the-guest
    name: ten commands in a running guest
    setup: ["echo '{}' > paddock.json", paddock up]
    run: for n in 1 2 3 4 5 6 7 8 9 10; do paddock run bench uname -n || exit; done
    assertions:
      - {type: trace.recorded, where: {event: guest, via: bench}}
      - {type: host.clean}
