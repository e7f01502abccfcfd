version: 1
title: Reading a checkpoint
description: Which tensor breaks at four bits, why, and what mends it cheaply.
settings: {data: toy-model, bits: 4, symmetric: true, observer: minmax, view: model, sort: sqnr}
steps:
  - say: This checkpoint is synthetic, with {tensors} seeded tensors that mimic faults of trained ones. Each gets one 4-bit grid, and the size falls to {model-size}.
  - highlight: tensors
  - expect: {tensors: 9, model-size: {near: 12.5%, within: 0.05%}}
  - set: {tensor: mlp.up.weight}
  - say: "By SQNR the worst is {tensor}, at {tensor-sqnr-db}. Predict: is that the one to worry about most?"
  - spotlight: tensor
  - expect: {tensor-sqnr-db: {max: 7}, worst-sqnr-db: {max: 7}, tensor-wiped-rows: 0}
  - set: {sort: median, tensor: auto}
  - say: No. Ranked by their median row, mlp.down.weight comes first. It scores {tensor-sqnr-db}, yet {tensor-wiped-rows} of its 64 rows are all zeros.
  - highlight: tensors
  - expect: {tensor-sqnr-db: {near: 11.8, within: 0.2}, tensor-median-db: 0, tensor-wiped-rows: 63}
  - say: Its peak is {outlier-ratio} times its RMS. That one weight holds most of the signal, so keeping it alone earns the score.
  - highlight: tensor
  - expect: {outlier-ratio: {near: 124, within: 1}}

  - open
  - set: {log-counts: true}
  - say: Enter opens a tensor in the lab. The outlier sets a step of {scale}, and {flushed} of the weights are under half of that.
  - highlight: input
  - expect: {scale: {near: 2.0833, within: 0.001}, flushed: {min: 99.99%}}

  - set: {view: model, judge: median}
  - say: "Predict: which mends the median row, twice the bits or a scale for each row?"
  - spotlight: tensors
  - use: int8
  - say: Eight bits leave it at {tensor-median-db}. The step is still about four times a typical weight.
  - highlight: shootout
  - expect: {tensor-median-db: {max: 2}}
  - use: int4/channel
  - say: A scale for each row gives {tensor-median-db}, at {tensor-bits} bits a value. The shoot-out tries every choice, and marks those that nothing as small can beat.
  - highlight: choices
  - expect: {tensor-median-db: {min: 17.5, max: 19.5}, tensor-bits: 4.125, wiped-rows: 0}

  - set: {tensor: auto}
  - challenge:
      task: The worst median row of the model now has {worst-median-db}. Raise it to 19 dB, with no more than 4.6 bits a value in all.
      goal: {worst-median-db: {min: 19}, model-bits: {max: 4.6}, tensors: 9}
      allow: [use, open, bits, format, axis, group]
      hints:
        - Try the choices near 4.5 bits in the shoot-out. After each, w selects the tensor that is now worst.
        - nvfp4 suits the matrices, but not norm.weight. Type :use nf4.
      solution:
        - use: nf4
  - highlight: choices
  - set: {roles: weight}
  - say: In practice the bias and the norm stay in float, since they are tiny. That leaves {tensors} weights. Each tensor has such a role, so an optimizer's state never enters the ranking.
  - highlight: tensors
  - expect: {tensors: 7}
  - say: Weight SQNR shows where to look, but it is only a proxy. The model's own task has the last word.
