#!/usr/bin/env bash
. "$(dirname "$0")/steps.sh"

later='until [ -e ../go ]; do sleep 0.2; done; touch ended'
checkout has-none "$one_service"
checkout ends-at-once "$one_service" "$set_up" '"command": "touch ended"'
checkout is-missing "$one_service" '"command": "touch ended; no-such-program"'
checkout succeeds "$two_services" "\"command\": \"$later\""
checkout fails "$one_service" "\"command\": \"$later; exit 1\""
checkout is-killed "$one_service" "\"command\": \"$later; kill -9 \$\$\""
touch has-none/ended
all='has-none ends-at-once is-missing succeeds fails is-killed'

for each in $all; do
  at $each by run 'flock job sleep 600 > /dev/null 2>&1 &' || fail "the guest takes no command, when the command $each"
done
for each in $all; do serves "it serves at first, when the command $each" $each; done
touch go
for each in $all; do eventually "the command that $each has run" test -e $each/ended; done
sleep 2 # for harm that follows the command's end
for each in $all; do
  serves "it still serves, when the command $each" $each
  same "a new command, when the command $each" "$(at $each by run 'uname -n')" paddock-guest
  ! flock -n $each/job true || fail "a background job died, when the command $each"
done
serves "the second service still serves" succeeds api
at succeeds paddock restart
serves "it serves after a restart" succeeds
