name: offcuts-curator
version: 0.1.0
description: Finds skills that overlap, proves which can be merged without losing anything, and can hold Hermes's curator to that.
kind: standalone
license: MIT
requires_hermes: ">=0.13.0"
python_runtime: external
provides_tools:
  - skill_relations
provides_hooks:
  - pre_llm_call
  - pre_api_request
  - pre_tool_call
  - post_tool_call
  - on_skill_lifecycle
