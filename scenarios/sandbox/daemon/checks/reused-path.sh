#!/usr/bin/env bash
. "$(dirname "$0")/steps.sh"

checkout origin "$set_up"
at origin git init -q
at origin git add .
at origin git -c user.name=test -c user.email=test@localhost commit -qm first
prepared() { same "set-up $1" "$(cat tree/prepared.txt 2>&1)" paddock-guest; }

git clone -q origin tree; at tree paddock up
prepared "in the first checkout"
at tree paddock restart
prepared "after a restart"

at tree paddock down; rm -rf tree
git clone -q origin tree; at tree paddock up
prepared "after the old checkout was brought down and deleted"

rm -rf tree
git clone -q origin tree; at tree by run true
prepared "after the old checkout was deleted under its guest"

mv tree aside
cp -a origin tree; at tree by tool true
prepared "after the old checkout was moved aside"

at tree paddock down; find tree -mindepth 1 -delete
git clone -q origin tree; at tree by run true
prepared "after the old checkout's folder was emptied"

rm -rf tree
for time in first second; do
  at origin git worktree add -q --detach ../tree; at tree paddock restart
  prepared "in the $time linked worktree"
  at tree paddock down; at origin git worktree remove --force ../tree
done
