workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE != "push"
    # Other branches are checked through their merge requests, so that no commit runs twice.
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

include:
  - local: .gitlab/dynobox.yml
