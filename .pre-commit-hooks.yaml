- id: runoff-fmt
  name: runoff fmt --check
  description: Fails if a spec is not laid out in the standard way.
  entry: runoff fmt --check
  language: python
  files: \.spec$
- id: runoff-compile
  name: runoff compile --check
  description: Fails if a spec has an error, or if its generated code is stale.
  entry: runoff compile --check
  args: [specs, --out, specs/generated]
  language: python
  # One spec's edit can make another's code stale, so the whole folder is checked.
  pass_filenames: false
  always_run: true
