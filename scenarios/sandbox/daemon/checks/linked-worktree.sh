#!/usr/bin/env bash
. "$(dirname "$0")/steps.sh"

configure() { checkout "$1" "\"setup\": \"echo $1 > set-up-by\"" "\"command\": \"echo $1 > started-by\"" "${@:2}"; }
commit() { git add . && git -c user.name=test -c user.email=test@localhost commit -qm "$1"; }
# own FOLDER WAY
own() {
  local seen=$(at "$1/src" by "$2" 'touch "$DYNOBOX_CANARY" 2> /dev/null; uname -n')
  same "where a command of $1 ran" "$seen" paddock-guest
  same "whose set-up $1 got" "$(cat "$1/set-up-by" 2>&1)" "$1"
  eventually "the image's command of $1 ran" test -s "$1/started-by"
  same "whose command $1 got" "$(cat "$1/started-by")" "$1"
}
git init -q main && touch main/README && at main commit first

at main git worktree add -q ../adopts
configure adopts
own adopts run

configure main "$one_service" '"allow": ["localhost"]'
at main commit configured
at main git worktree add -q ../edited
at main git worktree add -q ../committed
at main git worktree add -q ../opts-out
at main paddock cut nested > /dev/null
at main paddock up

configure edited "\"services\": {$api}"
own edited hook
serves "the worktree's own service" edited api
! at edited paddock port web 2> /dev/null || fail "the worktree has the main repository's service"
! at edited by run 'grep -x "127.0.0.1 localhost" /etc/hosts' || fail "it has the main repository's allow-list"

configure committed "$one_service"
at committed commit changed
own committed tool
serves "a service of the same name shows the worktree" committed

configure main/.tasks/nested
own main/.tasks/nested shell

rm opts-out/paddock.json
same "where a worktree with no configuration runs" "$(at opts-out by run 'uname -n')" "$(uname -n)"
own main run
serves "the main repository's service" main
