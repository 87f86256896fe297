name: offcuts-guard
version: 0.1.0
description: Refuses an agent's accidents in its own Hermes home, notices the rest by their effect, and undoes them.
kind: standalone
license: MIT
requires_hermes: ">=0.13.0"
python_runtime: external
provides_hooks:
  - pre_tool_call
  - post_tool_call
  - pre_llm_call
  - post_llm_call
  - on_session_end
  - subagent_start
  - pre_gateway_dispatch
  - pre_approval_request
  - post_approval_response
  - transform_llm_output
  - transform_tool_result
provides_middleware:
  - tool_execution
  - llm_execution
