name: doneness
description: Runs the tests, proves that they could have failed, and gates on the verdict. It replaces the test step.

inputs:
  task:
    description: A task or milestone file to judge the work by. Give the publishing job the same.
  cmd:
    description: The test command, if not that of doneness.toml or the detected one. Give the publishing job the same.
  kind:
    description: fix or refactor. Give the publishing job the same.
  fail-on:
    description: The mildest verdict that fails. One of needs_review, unverifiable, fail, or never to only report.
    default: needs_review
  sandbox:
    description: true runs the checks under bubblewrap, which the job must have installed.
    default: "false"
  fetch-reviews:
    description: true applies the signed reviews on the remote. A publishing job always does.
    default: "false"
  shard:
    description: K/N. The job only runs this part of the suite, and saves its run.
  shard-cmd:
    description: The command that runs this shard's tests, if you split them yourself.
  merge-shards:
    description: true takes the suite's results from the shard jobs of this workflow run.
    default: "false"
  publish:
    description: The file name of the workflow that verifies. The job then only comments, signs and sets the status.
  signing-key:
    description: The text of a runner's private key, for the publishing job only.
  token:
    description: The token of the publishing job.
    default: ${{ github.token }}

outputs:
  verdict:
    description: pass, fail, needs_review or unverifiable.
    value: ${{ steps.verify.outputs.verdict || steps.publish.outputs.verdict }}
  reports:
    description: The folder with attestation.json, report.md, report.html, report.sarif and junit.xml.
    value: ${{ runner.temp }}/doneness/out

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false

    # Into an environment of its own, off PATH, so that the project's tests find their own Python.
    - id: install
      shell: bash
      working-directory: ${{ runner.temp }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv doneness/venv
        doneness/venv/bin/python -m pip install --quiet "$GITHUB_ACTION_PATH"

    # Each step that prints a test's name or output first stops the runner from taking that for workflow commands.
    - id: shard
      if: inputs.shard != ''
      shell: bash
      env:
        SHARD: ${{ inputs.shard }}
        SHARD_CMD: ${{ inputs.shard-cmd }}
        TASK: ${{ inputs.task }}
        CMD: ${{ inputs.cmd }}
        SANDBOX: ${{ inputs.sandbox }}
      run: |
        hush=$(od -An -N16 -tx1 /dev/urandom | tr -d ' ') && echo "::stop-commands::$hush"
        trap 'echo "::$hush::"' EXIT
        here="$RUNNER_TEMP/doneness"
        name="${SHARD//[!0-9]/-}"
        args=(--shard "$SHARD" --save "$here/shard/$name.json")
        [ -z "$SHARD_CMD" ] || args+=(--shard-cmd "$SHARD_CMD")
        [ -z "$TASK" ] || args+=(--task "$TASK")
        [ -z "$CMD" ] || args+=(--cmd "$CMD")
        [ "$SANDBOX" != true ] || args+=(--sandbox)
        echo "name=$name" >> "$GITHUB_OUTPUT"
        env -u SHARD -u SHARD_CMD -u TASK -u CMD -u SANDBOX "$here/venv/bin/doneness" verify "${args[@]}"

    - if: inputs.shard != ''
      uses: actions/upload-artifact@v4
      with:
        name: doneness-shard-${{ steps.shard.outputs.name }}
        path: ${{ runner.temp }}/doneness/shard
        overwrite: true

    - if: inputs.merge-shards == 'true'
      uses: actions/download-artifact@v4
      with:
        pattern: doneness-shard-*
        path: ${{ runner.temp }}/doneness/shards

    # A pull request can read the default branch's caches, and cannot write them.
    - if: inputs.shard == '' && inputs.publish == ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/doneness/baseline.json
        key: doneness-runs-${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
        restore-keys: doneness-runs-

    - id: verify
      if: inputs.shard == '' && inputs.publish == ''
      shell: bash
      env:
        TASK: ${{ inputs.task }}
        CMD: ${{ inputs.cmd }}
        KIND: ${{ inputs.kind }}
        FAIL_ON: ${{ inputs.fail-on }}
        SANDBOX: ${{ inputs.sandbox }}
        MERGE_SHARDS: ${{ inputs.merge-shards }}
        FETCH_REVIEWS: ${{ inputs.fetch-reviews }}
      run: |
        hush=$(od -An -N16 -tx1 /dev/urandom | tr -d ' ') && echo "::stop-commands::$hush"
        trap 'echo "::$hush::"' EXIT
        here="$RUNNER_TEMP/doneness"
        args=(--no-cache --all --fail-on "$FAIL_ON" --out "$here/out" --save "$here/runs.json")
        args+=(--report "$here/out/report.html" --report "$here/out/report.sarif" --report "$here/out/junit.xml")
        [ -z "$TASK" ] || args+=(--task "$TASK")
        [ -z "$CMD" ] || args+=(--cmd "$CMD")
        [ -z "$KIND" ] || args+=(--kind "$KIND")
        [ "$SANDBOX" != true ] || args+=(--sandbox)
        [ "$MERGE_SHARDS" != true ] || args+=(--shards "$here/shards")
        [ ! -f "$here/baseline.json" ] || args+=(--baseline "$here/baseline.json")
        [ "$FETCH_REVIEWS" != true ] || "$here/venv/bin/doneness" review fetch
        code=0
        env -u TASK -u CMD -u KIND -u SANDBOX "$here/venv/bin/doneness" verify "${args[@]}" || code=$?
        if [ -f "$here/out/report.md" ]; then
          cat "$here/out/report.md" >> "$GITHUB_STEP_SUMMARY"
          jq -r '"verdict=" + .predicate.result.verdict' "$here/out/attestation.json" >> "$GITHUB_OUTPUT"
          mv "$here/runs.json" "$here/baseline.json"
        fi
        exit "$code"

    - if: >-
        !cancelled() && steps.verify.outputs.verdict != '' && github.event_name == 'push' &&
        github.ref_name == github.event.repository.default_branch
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/doneness/baseline.json
        key: doneness-runs-${{ github.sha }}

    - id: publish
      if: inputs.publish != ''
      shell: bash
      env:
        WORKFLOW: ${{ inputs.publish }}
        TASK: ${{ inputs.task }}
        CMD: ${{ inputs.cmd }}
        KIND: ${{ inputs.kind }}
        FAIL_ON: ${{ inputs.fail-on }}
        GH_TOKEN: ${{ inputs.token }}
        DONENESS_SIGNING_KEY: ${{ inputs.signing-key }}
      run: |
        hush=$(od -An -N16 -tx1 /dev/urandom | tr -d ' ') && echo "::stop-commands::$hush"
        trap 'echo "::$hush::"' EXIT
        here="$RUNNER_TEMP/doneness"
        args=(--workflow "$WORKFLOW" --fail-on "$FAIL_ON" --out "$here/out")
        args+=(--report "$here/out/report.html" --report "$here/out/report.sarif" --report "$here/out/junit.xml")
        [ -z "$TASK" ] || args+=(--task "$TASK")
        [ -z "$CMD" ] || args+=(--cmd "$CMD")
        [ -z "$KIND" ] || args+=(--kind "$KIND")
        "$here/venv/bin/doneness" attest publish "${args[@]}" --json > "$here/result.json"
        jq -r '"verdict=" + (.verdict // "")' "$here/result.json" >> "$GITHUB_OUTPUT"
        [ ! -f "$here/out/report.md" ] || cat "$here/out/report.md" >> "$GITHUB_STEP_SUMMARY"

    - if: "!cancelled() && (steps.verify.outputs.verdict != '' || steps.publish.outputs.verdict != '')"
      uses: actions/upload-artifact@v4
      with:
        name: doneness
        path: ${{ runner.temp }}/doneness/out
        overwrite: true
