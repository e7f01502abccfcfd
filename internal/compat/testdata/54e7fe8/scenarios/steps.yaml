version: 1
title: Every step, command and setting
settings: {data: drifting, size: 4096, seed: 7, backend: cpu, preset: activation}
state: ../states/activation.safetensors
steps:
  - say: "The scale is {scale} at {bits} bits, and {{scale}} is text."
  - spotlight: input
  - pause: 1
  - pause
  - print: {view: observe, width: 80, height: 20}
  - set: {preset: none, bits: 5, reduce-range: false, signed: true, averaging: 0.5}
  - stream: 3
  - outlier: 40
  - shift: 1.5
  - set: {observer: percentile, percentile: 99}
  - reset-observer
  - turn: bits +
  - undo
  - redo
  - set: {qmin: -7, qmax: 7, symmetric: true}
  - initial-step
  - sweep: {setting: scale, from: 0.2, to: 0.5, seconds: 0.2}
  - expect: {scale: {near: 0.5, within: 0.001}, clipped: {min: 0, max: 100%}, levels: 15}
  - do: [find largest, assign 2, find tie, find worst, pin, fake-quant off, fake-quant on, unpin]
  - set: {bits: 4, symmetric: false, signed: false, float-zero-point: true, observe: true, group: 1024}
  - reset
  - load-state: ../states/activation.safetensors
  - set: {zoom: 2, center: 0.5, log-counts: true, speed: 20, overlay: true, value: 0.3}
  - set: {gradient: learnable-2020, grad-factor: auto, optimizer: sgd, learning-rate: 0.01, zero-point-rate: 1}
  - set: {reduction: sum, weight-target: 0.6, weight-rate: 0.2}
  - set: {data: [[1, -2, 0.5], [30, 0.1, 4]], observer: minmax, axis: 0, channel: 1}
  - find: worst-channel
  - set: {data: ../inputs/batches.csv, slices: true, axis: none}
  - stream
  - set: {data: toy-model, slices: false, tensor: head.weight, sort: name, reverse: true, judge: median, survey: true}
  - use: int3/g128
  - set: {group: none}
  - open: conv.bias
  - set: {data: gaussian, view: train, layer-1-bits: 8, layer-2-bits: 3, layer-3-bits: 4, activations: false, train-rate: 0.01}
  - restart-training
