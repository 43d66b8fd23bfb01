name: upload-artifact stand-in
description: Copies a folder into $STANDIN_STORE, under the rules of the real action
inputs:
  name:
    description: As in the real action
  path:
    description: One folder
  if-no-files-found:
    description: As in the real action
    default: warn
  include-hidden-files:
    description: As in the real action
    default: "false"
  overwrite:
    description: As in the real action
    default: "false"
outputs:
  artifact-url:
    description: Where the copy is
    value: ${{ steps.upload.outputs.url }}
runs:
  using: composite
  steps:
    - id: upload
      shell: bash
      env:
        NAME: ${{ inputs.name }}
        FOLDER: ${{ inputs.path }}
        IF_EMPTY: ${{ inputs.if-no-files-found }}
        HIDDEN: ${{ inputs.include-hidden-files }}
        OVERWRITE: ${{ inputs.overwrite }}
      run: python3 "$GITHUB_ACTION_PATH/upload.py"
