name: offcuts
version: 0.1.0
description: Tells you when Hermes cut what the model saw, with the numbers and the fix. Claims only what was measured.
kind: standalone
license: MIT
requires_hermes: ">=0.13.0"
python_runtime: external
# On a Hermes that knows them, the first turn also registers post_compaction and on_session_delete. They are not
# listed, because `hermes plugins doctor` on 0.20 to 0.22 fails on a name that it does not know.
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
provides_middleware:
  - llm_execution
