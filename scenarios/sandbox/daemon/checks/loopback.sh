#!/usr/bin/env bash
. "$(dirname "$0")/steps.sh"

# The scenario's claims look at the host's sockets. This is the guest's side.
serves "a server that listens on all of the guest's interfaces is reached" wide
network=$(at wide by run 'readlink /proc/self/ns/net')
[ "$network" != "$(readlink /proc/self/ns/net)" ] || fail "the guest's interfaces are the host's"
