#!/usr/bin/env bash
. "$(dirname "$0")/steps.sh"

checkout .
to_a_file() { "$@" > output; }
to_a_pipe() { "$@" | cat > output; }
to_nowhere() { "$@" > /dev/null; }
with_errors_to_a_log() { "$@" >> output 2>&1; }
with_no_streams() { "$@" < /dev/null > /dev/null 2>&1; }
to_a_terminal() { SHELL=/bin/bash script -qec "${*@Q}" /dev/null > output; }
ends() { local code=0; "${@:2}" || code=$?; same "the exit code of \`${*:2}\`" "$code" "$1"; }

for code in 4 0 1 255; do
  for output in to_a_file to_a_pipe to_nowhere with_errors_to_a_log with_no_streams to_a_terminal; do
    ends $code $output paddock run test sh -c "echo out; exit $code"
  done
done
ends 2 to_a_file by run 'echo error >&2; exit 2'
ends 3 to_a_pipe by run 'seq 100000; exit 3'
ends 127 to_a_file paddock run test no-such-program
ends 143 to_a_file by run 'kill $$'
for way in hook shell tool; do
  ends 5 to_a_pipe by $way 'echo out; exit 5'
  ends 6 to_nowhere by $way 'exit 6'
done
echo '{"scripts": {"test": "exit 7"}}' > package.json
paddock install shims shims
ends 7 to_a_pipe shims/npm test
