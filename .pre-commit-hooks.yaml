# Serial, because a flow can span files and each process would plan the project again.
- id: migrator-check
  name: migrator check
  description: Fail on Chat Completions calls and on half-migrated Responses code.
  entry: migrator check
  language: python
  types_or: [python, jupyter]
  require_serial: true

- id: migrator-apply
  name: migrator apply
  description: Rewrite Chat Completions calls to the Responses API.
  entry: migrator apply
  language: python
  types_or: [python, jupyter]
  require_serial: true
