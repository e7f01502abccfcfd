version: 1
title: Moving averages, drift, and when to freeze
description: How fast an observer should follow the data.
settings: {data: gaussian, size: 16384, bits: 6, view: observe}
steps:
  - stream: 20
  - say: >-
      PyTorch's usual observer is a moving average. Each batch pulls the range toward its own extremes by
      a share, the averaging constant: here {averaging} of the way.
  - highlight: formula
  - expect: {max: {min: 3.3, max: 5}}
  - say: "The top of the range is {max}. Predict: where is it after a batch that holds the value 40?"
  - outlier: 40
  - say: Only at {max}. It moved one hundredth of the way, so a lone outlier hardly registers.
  - highlight: range
  - expect: {max: {max: 5.4}, data-max: 40}

  - say: "Predict: and if the outlier is in the very first batch?"
  - reset-observer
  - stream: 69
  - say: >-
      The first batch sets the range outright. {half-life} batches later, one half-life, the top has
      come only half way back, to {max}.
  - spotlight: range
  - expect: {half-life: {near: 68.97, within: 0.01}, max: {near: 22, within: 0.3}}

  - set: {data: drifting}
  - stream: 60
  - say: >-
      In training the data itself drifts. This average lags behind it: the batch reaches {data-max}
      and the range only {max}, so {clipped} of the values are clipped.
  - spotlight: range
  - expect: {clipped: {min: 2%}}
  - set: {averaging: 0.2}
  - stream: 30
  - say: At {averaging} the half-life is {half-life} batches. The range keeps up, and clips {clipped}. The price is that it jumps with every odd batch.
  - spotlight: range
  - expect: {half-life: {near: 3.106, within: 0.01}, clipped: {max: 0.1%}}

  - say: "A deployed model has fixed scales, so training ends with the observers frozen. Predict: what if we freeze now, in mid-drift?"
  - spotlight: range
  - set: {observe: false}
  - stream: 80
  - say: The data has walked out of the grid, and {clipped} of it is clipped. Freeze only after the data has settled.
  - spotlight: range
  - expect: {clipped: {min: 10%}}

  - set: {data: gaussian, observe: true, averaging: 0.01}
  - shift: 5
  - challenge:
      task: The data has just jumped by 5. Choose the averaging, and then press n for each new batch. Clip under 0.1 % again by batch 30.
      goal: {clipped: {max: 0.1%}, batch: {max: 30}}
      allow: [averaging, stream]
      hints:
        - Raise the averaging first. If you are past batch 30, r starts again.
        - You need about three half-lives. At 0.2 that is ten batches.
      solution:
        - set: {averaging: 0.2}
        - stream: 15
  - spotlight: range
  - say: The half-life is about 0.7 over the averaging constant. Make it shorter than the drift and longer than the noise, and freeze when both are over.
