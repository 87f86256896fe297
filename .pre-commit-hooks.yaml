- id: offcuts-check
  name: Hermes sees all of the project's rules files
  entry: offcuts check --project-only
  language: python
  pass_filenames: false
  files: '(^|/)(AGENTS(\.override)?\.md|CLAUDE\.md|HERMES\.md|agents\.md|claude\.md|\.hermes\.md|\.cursorrules|[^/]+\.mdc)$'
