# For Hermes's plugin catalog. Fill in `repo`, `sha` (a full commit) and `maintainer` in the pull request.
name: offcuts
repo: ""
sha: ""
maintainer: ""
description: >-
  Tells you when Hermes cut what the model saw, with the numbers and the fix. Disclosures, in full in the README:
  adds a note to some tool results and a short sheet to the prompt; uses middleware to keep its cards out of requests;
  reads state.db and files that a tool read; edits the config only for `tune --apply`; only for check, verify and sweep, which the user starts, runs a sandboxed Hermes
  whose scripted model runs fixed commands, with approvals left on. No network.
tier: community
category: tools
requires_hermes: ">=0.13.0"
platforms: [linux]  # the only one that was tried
capabilities:
  provides_tools: []
  requires_env: []
  provides_hooks:
    - pre_llm_call
    - pre_api_request
    - post_api_request
    - api_request_error
    - transform_tool_result
    - post_tool_call
    - subagent_start
    - transform_llm_output
    - post_llm_call
    - on_session_end
    - on_session_finalize
    - pre_gateway_dispatch
    # Registered at the first turn, and only on a Hermes that knows them, so plugin.yaml does not list them.
    - pre_auxiliary_call
    - post_compaction
    - on_session_delete
  provides_middleware:
    - llm_execution
