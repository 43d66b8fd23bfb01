#!/usr/bin/env bash
. "$(dirname "$0")/steps.sh"

# An agent's servers seldom get all of the user's environment.
server() { env -i PATH="$PATH" TMPDIR="$TMPDIR" HOME="$HOME" paddock mcp "$1"; }
url() { request url service "${2:-web}" | server "$1" | answer; }
export XDG_STATE_HOME=$HOME/state XDG_RUNTIME_DIR=$HOME/run XDG_CACHE_HOME=$HOME/cache
checkout site "$two_services"
checkout other "$one_service"
ln -s site link

coproc early { server site; }
ask_early() { request url service web >&"${early[1]}"; read -r said <&"${early[0]}"; said=$(answer <<< "$said"); }
ask_early
at site paddock up
expected=$(at site paddock url web)
for root in "$PWD/site" site site/ site/src link; do same "the URL for the root $root" "$(url "$root")" "$expected"; done
same "the URL from within the checkout" "$(at site url .)" "$expected"
same "the URL from within another checkout" "$(at other url ../site)" "$expected"
eventually "the URL leads to the page" shows "$expected" site
same "the second service's URL" "$(url site api)" "$(at site paddock url api)"
ask_early
same "the URL from a server that is older than the guest" "$said" "$expected"
same "the tool's guest" "$(at site by tool "$which_guest")" "$(at site by run "$which_guest")"

at other by tool true
serves "the command line finds a guest that the tool started" other
same "the other checkout's URL" "$(url other)" "$(at other paddock url web)"

at site paddock down
PADDOCK_URL=$(at other paddock url web) at site paddock up
ask_early
same "the address that a new guest advertises" "$said" "$(at other paddock url web)"
