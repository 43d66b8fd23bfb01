#!/usr/bin/env bash
. "$(dirname "$0")/steps.sh"

export -f by request answer fail
# returns WHAT EXPECTED COMMAND...
returns() {
  local seen
  seen=$(timeout $patience /bin/bash -c '"$@"' - "${@:3}") || fail "$1 failed or hung, with exit code $?"
  same "$1" "$seen" "$2"
}
version=$(npm --version) real=$PATH outside=$PWD
checkout site '"setup": "npm --version > set-up-with"' "${one_service/python3/npx --version; python3}"
echo '{"scripts": {"outer": "npm run -s inner", "inner": "uname -n"}}' > site/package.json
paddock install shims shims; paddock install shims "more shims"; paddock install shell shell
ln -s shims link

PATH=$outside/shims:$real
returns "npm outside any checkout" "$version" npm --version
cd site
returns "npm as the first command" "$version" npm --version
same "npm in set-up" "$(cat set-up-with)" "$version"
eventually "npx in a service" shows "$(paddock url web)" site
returns "npx" "$version" npx --version
returns "a script that calls npm" paddock-guest npm run -s outer
for way in hook tool; do returns "npm by way of the $way" "$version" by $way 'npm --version'; done

# Each shell that reads the user's profile adds the folder once more.
PATH=$outside/shims:$outside/shims:$real:$outside/shims
returns "npm with the shims on PATH several times" "$version" npm --version
PATH=$outside/shims/:$outside/link:$outside/more\ shims:../shims:$real
returns "npm with the shims on PATH under other names" "$version" npm --version

PATH=$outside/shell:$outside/shims:$real
returns "npm in the stand-in shell" "$version" bash -c 'npm --version'
returns "a shell in the stand-in shell" paddock-guest bash -c 'bash -c "uname -n"'
export SHELL=$outside/shell/bash
returns "the shell that SHELL names" paddock-guest "$SHELL" -c '"$SHELL" -c "uname -n"'
