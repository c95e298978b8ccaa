version: "2"
run:
  build-tags: [stress, slurm]
  allow-parallel-runners: true
linters:
  enable: [errorlint, gocritic, misspell, modernize, revive, unconvert, unparam, usetesting]
  settings:
    misspell:
      ignore-rules: [cancelled]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
