#!/usr/bin/env bash
. "$(dirname "$0")/steps.sh"

checkout site "$two_services" "$set_up"
at site paddock up
serves "it serves at first" site
web_url=$(at site paddock url web) api_url=$(at site paddock url api)
for folder in site site/src; do
  before=$(at site by run "$which_guest")
  at $folder paddock restart
  eventually "web serves at its old address after a restart from $folder" shows "$web_url" site
  eventually "api serves at its old address after a restart from $folder" shows "$api_url" site
  same "the address after a restart" "$(at site paddock url web)" "$web_url"
  [ "$(at site by run "$which_guest")" != "$before" ] || fail "the restart kept the old guest"
done
at site paddock down
at site paddock up
serves "it serves after down and up" site

checkout plain "${one_service/python3/echo \$\$ > server.pid; exec python3}"
at plain paddock restart
serves "a restart starts a sandbox that was down" plain
at plain by run 'kill -9 $(cat server.pid)'
at plain paddock restart
serves "a restart brings back a server that crashed" plain

# As when memory runs out, or the machine reboots: the guest's processes end, and its state stays.
guest=$(for process in /proc/[0-9]*; do [ ! "$process/cwd" -ef plain ] || echo "${process#/proc/}"; done)
kill -9 $guest
at plain paddock restart
serves "a restart brings back a guest that was killed" plain

checkout fronted "$one_service"
PADDOCK_URL=$web_url at fronted by run true
at fronted paddock restart
same "the advertised address after a restart" "$(at fronted paddock url web)" "$web_url"
eventually "it serves behind its front" shows "http://127.0.0.1:$(at fronted paddock port web)/" fronted
