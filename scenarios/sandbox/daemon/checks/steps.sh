# What the checks share. A step that fails gives its line and what it saw, and ends the scenario.
set -Eeuo pipefail

# Seconds for what normally takes a moment, so that a busy machine is not taken for a fault.
patience=20

web='"web": {"command": "python3 -m http.server -b 127.0.0.1 3000", "port": 3000}'
api='"api": {"command": "python3 -m http.server -b 127.0.0.1 4000", "port": 4000}'
one_service="\"services\": {$web}"
two_services="\"services\": {$web, $api}"
set_up='"setup": "uname -n >> prepared.txt"'

fail() { echo "${0##*/}:${BASH_LINENO[-2]}: $*" >&2; exit 1; }
# A bare command would otherwise end the script without a word.
trap 'code=$?; ((BASH_SUBSHELL)) || fail "a command on this line ended with exit code $code"' ERR

# same WHAT SEEN EXPECTED. Two commands that both print nothing do not agree.
same() { [[ $2 && $2 == "$3" ]] || fail "$1: got '$2', expected '$3'"; }

# checkout FOLDER FIELD...: its home page is its name, and its paddock.json has those fields.
checkout() {
  local folder=$1 IFS=,
  shift
  mkdir -p "$folder/src"
  echo "$folder" > "$folder/index.html"
  echo "{$*}" > "$folder/paddock.json"
}

# at FOLDER COMMAND...
at() { (cd "$1" && "${@:2}"); }

# eventually WHAT COMMAND...: if it never succeeds, its last words are the reason.
eventually() {
  local said end=$((SECONDS + patience))
  until said=$("${@:2}" 2>&1); do
    ((SECONDS < end)) || fail "$1: not within $patience s. $said"
    sleep 0.2
  done
}

# shows URL PAGE
shows() {
  local page=$(curl -fsS --noproxy '*' -m "$patience" "$1" 2>&1)
  echo "$1 gave '$page'"
  [ "$page" = "$2" ]
}

# serves WHAT FOLDER [SERVICE]: the address that paddock gives leads to that checkout's home page.
serves() { eventually "$1" shows "$(at "$2" paddock url "${3:-web}")" "$2"; }

# A command that prints another value in each guest that runs at the same time, or after a restart.
which_guest='echo $(readlink /proc/self/ns/pid) $(cut -d" " -f22 /proc/1/stat)'

# The two ends of a call to the MCP server: request TOOL ARGUMENT VALUE | paddock mcp ROOT | answer
request() {
  local value=${3//\"/\\\"}
  echo '{"id": 1, "method": "tools/call", "params": {"name": "'"$1"'", "arguments": {"'"$2"'": "'"$value"'"}}}'
}
answer() { sed -E 's/.*"text": "([^"]*)".*/\1/; s/\\n/\n/g'; }

# by WAY LINE: runs a shell line in the guest of the current folder, as that level would, with its exit code.
by() {
  local said
  case $1 in
  run) paddock run test sh -c "$2" ;;
  shell) paddock install shell "$DYNOBOX_TRIAL_DIR/shell" && "$DYNOBOX_TRIAL_DIR/shell/bash" -c "$2" ;;
  hook)
    said=$(echo '{"tool_name": "Bash", "tool_input": {"command": "'"${2//\"/\\\"}"'"}}' | paddock hook rewrite)
    sh -c "$(python3 -c 'import json, sys
print(json.loads(sys.argv[1])["hookSpecificOutput"]["updatedInput"]["command"])' "$said")"
    ;;
  tool)
    said=$(request run command "$2" | paddock mcp . | answer)
    [[ $said =~ exit\ code\ ([0-9]+)$ ]] || fail "the MCP server answered '$said'"
    printf %s "${said%exit code *}"
    return "${BASH_REMATCH[1]}"
    ;;
  esac
}
