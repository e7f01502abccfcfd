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
    # Imports run one way: cli, tui, scenarios, feature, lab, nn, ptq, checkpoint, quant, compute. See docs/architecture.md.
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
          files: ["**/internal/checkpoint/**", "**/internal/nn/**", "**/internal/ptq/**", "**/internal/hub/**", "**/internal/tensorfile/**", "**/internal/job/**", "!$test"]
          deny:
            - {pkg: github.com/quantscope/quantscope/internal/lab, desc: this package knows no lab}
            - {pkg: github.com/quantscope/quantscope/internal/feature, desc: this package knows no lab}
            - {pkg: github.com/quantscope/quantscope/scenarios, desc: this package knows no lab}
            - {pkg: github.com/quantscope/quantscope/tui, desc: this package knows no lab}
        networks:
          files: ["**/internal/nn/**", "!$test"]
          deny:
            - {pkg: github.com/quantscope/quantscope/internal/checkpoint/diff, desc: this package rests on the networks}
            - {pkg: github.com/quantscope/quantscope/internal/checkpoint/inputs, desc: this package rests on the networks}
        beneath-the-networks:
          files: ["**/internal/ptq/**", "**/internal/checkpoint/*.go", "**/internal/checkpoint/names/**", "**/internal/checkpoint/qat/**", "**/internal/checkpoint/role/**", "!$test"]
          deny:
            - {pkg: github.com/quantscope/quantscope/internal/nn, desc: this package knows no network}
        forward-pass:
          files: ["**/internal/nn/transformer/**", "**/internal/nn/tokenizer/**", "!$test"]
          deny:
            - {pkg: github.com/quantscope/quantscope/internal/ptq, desc: the forward pass knows no quantization}
        files:
          files: ["**/internal/tensorfile/**", "**/internal/hub/**", "!$test"]
          deny:
            - {pkg: github.com/quantscope/quantscope/quant, desc: files know no quantizer and no model}
            - {pkg: github.com/quantscope/quantscope/internal/checkpoint, desc: files know no quantizer and no model}
            - {pkg: github.com/quantscope/quantscope/internal/nn, desc: files know no quantizer and no model}
        network:
          files: ["$all", "!**/internal/hub/**", "!$test"]
          deny:
            - {pkg: net/http, desc: only hub uses the network}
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
          files: ["**/tui/*.go", "**/tui/panel/**", "**/tui/screen/**", "!$test"]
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
