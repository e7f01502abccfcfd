version: "2"
linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - misspell
    - nolintlint
    - unconvert
    - unparam
    - wastedassign
  settings:
    # Imports run one way: cli, tui, scenarios, feature, lab, quant, compute. See docs/architecture.md.
    depguard:
      rules:
        compute:
          files: ["**/internal/compute/**", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/quantscope/quantscope, desc: compute is the bottom layer}]
          allow:
            - github.com/quantscope/quantscope/internal/compute
            - github.com/quantscope/quantscope/internal/hostmem
            - github.com/quantscope/quantscope/internal/yield
        library:
          files: ["**/quant/*.go", "**/cudabackend/*.go", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/quantscope/quantscope, desc: the public library rests on compute and on files alone}]
          allow:
            - github.com/quantscope/quantscope/internal/compute
            - github.com/quantscope/quantscope/internal/hostmem
            - github.com/quantscope/quantscope/internal/tensorfile
            - github.com/quantscope/quantscope/kernels
            - github.com/quantscope/quantscope/quant
        lab:
          files: ["**/internal/lab/**", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/quantscope/quantscope, desc: the lab knows no feature}]
          allow:
            - github.com/quantscope/quantscope/internal/compute/device
            - github.com/quantscope/quantscope/internal/job
            - github.com/quantscope/quantscope/internal/numfmt
            - github.com/quantscope/quantscope/internal/safetext
            - github.com/quantscope/quantscope/quant
        beneath-the-lab:
          files: ["**/internal/checkpoint/**", "**/internal/nn/**", "**/internal/tensorfile/**", "**/internal/job/**", "!$test"]
          deny:
            - {pkg: github.com/quantscope/quantscope/internal/lab, desc: this package knows no lab}
            - {pkg: github.com/quantscope/quantscope/internal/feature, desc: this package knows no lab}
            - {pkg: github.com/quantscope/quantscope/scenarios, desc: this package knows no lab}
            - {pkg: github.com/quantscope/quantscope/tui, desc: this package knows no lab}
        feature:
          files: ["**/internal/feature/**", "!$test"]
          deny:
            - {pkg: github.com/quantscope/quantscope/scenarios, desc: a feature knows no scenario and no screen}
            - {pkg: github.com/quantscope/quantscope/tui, desc: a feature knows no scenario and no screen}
        scenarios:
          files: ["**/scenarios/**", "!$test"]
          deny:
            - {pkg: github.com/quantscope/quantscope/tui, desc: scenarios play without a screen}
        shell:
          files: ["**/tui/*.go", "**/tui/panel/**", "!$test"]
          deny:
            - {pkg: github.com/quantscope/quantscope/tui/view, desc: the shell knows no view}
        drawing-kit:
          files: ["**/tui/canvas/**", "**/tui/chart/**", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/quantscope/quantscope, desc: the drawing kit knows no lab}]
          allow:
            - github.com/quantscope/quantscope/internal/numfmt
            - github.com/quantscope/quantscope/internal/safetext
            - github.com/quantscope/quantscope/tui/canvas
        everything:
          files: ["$all", "!**/main.go", "!**/internal/cli/**", "!$test"]
          deny:
            - {pkg: github.com/quantscope/quantscope/internal/cli, desc: cli is the top layer}
  exclusions:
    presets:
      - std-error-handling
    rules:
      # float32(a*b) is not a no-op: it stops the compiler from fusing a multiply-add.
      - linters: [unconvert]
        source: 'float(32|64)\('
formatters:
  enable:
    - gofmt
run:
  allow-parallel-runners: true
