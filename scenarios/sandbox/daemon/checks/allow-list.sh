#!/usr/bin/env bash
. "$(dirname "$0")/steps.sh"

checkout first '"allow": ["retired.invalid", "localhost"]' "$one_service" "$set_up"
checkout last '"allow": ["localhost", "retired.invalid"]'
checkout several '"allow": ["a.invalid", "localhost", "b.invalid", "*.c.invalid"]'
checkout only '"allow": ["retired.invalid"]'
checkout later '"allow": ["localhost"]' "$one_service"
checkout neighbour
entry='uname -n; grep -x "127.0.0.1 localhost" /etc/hosts'
both=$'paddock-guest\n127.0.0.1 localhost'

at first paddock up 2> warning || fail "the sandbox did not start: $(cat warning)"
grep -q retired.invalid warning || fail "no warning names the host"
serves "the dev server starts" first
same "set-up" "$(cat first/prepared.txt)" paddock-guest
same "with that host first" "$(at first by run "$entry")" "$both"
same "with that host last" "$(at last by hook "$entry")" "$both"
same "with several such hosts" "$(at several by tool "$entry")" "$both"
same "with no other host" "$(at only by run 'uname -n')" paddock-guest
same "in a checkout with no list" "$(at neighbour by run 'uname -n')" paddock-guest

at later paddock up
checkout later '"allow": ["localhost", "retired.invalid"]' "$one_service"
at later paddock restart
serves "a sandbox restarts after its list has gone stale" later
serves "the first sandbox still serves" first
