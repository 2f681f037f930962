version: "2"

run:
  build-tags: [system]

linters:
  default: standard
  exclusions:
    presets:
      # Errors from Close, Flush, os.Remove and printing, which no caller can act on.
      - std-error-handling

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
