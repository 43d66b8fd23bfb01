# These jobs have no rules, so they run in every pipeline that the `workflow` of .gitlab-ci.yml allows.
# Without `workflow: rules` there, GitLab leaves them out of merge request pipelines.
.dynobox:
  stage: test
  image: node:22-bookworm
  interruptible: true
  inherit:
    default: [tags]
  variables:
    DYNOBOX_REPOSITORY: https://github.com/org/dynobox.git
    DYNOBOX_REF: v1 # a tag, a branch or a full commit id
  before_script:
    - (python3 -c 'import ensurepip' && strace -V) >/dev/null 2>&1 || (apt-get -qq update && apt-get -qq install python3-venv strace)
    - source=$(mktemp -d)
    - git init -q -b main "$source"
    - git -C "$source" fetch -q --depth 1 "$DYNOBOX_REPOSITORY" "$DYNOBOX_REF"
    - git -C "$source" checkout -q --detach FETCH_HEAD
    - dynobox() { "$source/scripts/dynobox" "$@"; }
    - mkdir -p .dynobox && echo '*' >.dynobox/.gitignore

dynobox-plan:
  extends: .dynobox
  needs: []
  timeout: 10m
  variables:
    GIT_DEPTH: "0" # so that a merge request's base is there
  script:
    - >-
      dynobox plan --shards 3 --out .dynobox/plan.json
      ${CI_MERGE_REQUEST_DIFF_BASE_SHA:+--changed=$CI_MERGE_REQUEST_DIFF_BASE_SHA}
  artifacts:
    paths: [.dynobox/plan.json]

dynobox-run:
  extends: .dynobox
  needs: [dynobox-plan]
  parallel: 3 # as many as --shards
  timeout: 30m
  script:
    - >-
      dynobox run --plan .dynobox/plan.json --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL"
      --install --deadline 25m --out ".dynobox/shards/$CI_NODE_INDEX"
  artifacts:
    when: always
    paths: [.dynobox/shards]

dynobox-gate:
  extends: .dynobox
  needs: [dynobox-plan, dynobox-run]
  when: always
  timeout: 10m
  script:
    - dynobox gate .dynobox/shards --plan .dynobox/plan.json --out .dynobox/report
  artifacts:
    when: always
    paths: [.dynobox/report]
    reports:
      junit: .dynobox/report/junit.xml
