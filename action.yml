name: migrator
description: Check for OpenAI Chat Completions calls, or move them to the Responses API.
inputs:
  command:
    description: check or apply
    default: check
  args:
    description: More paths and flags, quoted as in a shell.
    default: ""
  working-directory:
    description: The folder to run in.
    default: "."
outputs:
  changed:
    description: After apply, whether a file changed.
    value: ${{ steps.run.outputs.changed }}
  summary:
    description: After apply, the file that holds the pull request's text.
    value: ${{ steps.run.outputs.summary }}
runs:
  using: composite
  steps:
    # The job's own Python and packages stay as they are.
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false
    - name: Install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/migrator"
        "$RUNNER_TEMP/migrator/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
    - id: run
      name: Run
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Through variables, so that no input is run as a part of the script.
      env:
        COMMAND: ${{ inputs.command }}
        ARGS: ${{ inputs.args }}
      run: |
        words=$(xargs -r printf '%s\n' <<< "$ARGS")
        args=()
        if [ -n "$words" ]; then mapfile -t args <<< "$words"; fi
        migrator="$RUNNER_TEMP/migrator/bin/migrator"
        case "$COMMAND" in
          check)
            "$migrator" check --format github "${args[@]}"
            ;;
          apply)
            summary="$RUNNER_TEMP/migrator-summary.md"
            before=$(git status --porcelain --untracked-files=all && git diff)
            "$migrator" apply --summary "$summary" "${args[@]}"
            after=$(git status --porcelain --untracked-files=all && git diff)
            echo "changed=$([ "$before" = "$after" ] && echo false || echo true)" >> "$GITHUB_OUTPUT"
            echo "summary=$summary" >> "$GITHUB_OUTPUT"
            cat "$summary" >> "$GITHUB_STEP_SUMMARY"
            ;;
          *)
            echo "::error::command must be check or apply"
            exit 2
            ;;
        esac
