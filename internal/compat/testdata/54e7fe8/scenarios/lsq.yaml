version: 1
title: Learning the scale
description: LSQ makes the scale a parameter. Why does it need a gradient factor?
settings: {data: gaussian, size: 16384, bits: 4, symmetric: true, scale: 1, zero-point: 0, gradient: lsq, view: gradients}
steps:
  - say: >-
      Why pick the scale with an observer, when it could be learned like any weight? Learned Step Size
      Quantization, LSQ, gives each output this slope with respect to the scale.
  - spotlight: grad-scale
  - set: {view: inspect, value: 2.3}
  - say: Inside the grid the slope is the rounding error in steps, {slope-scale} for 2.3. It is small, and its sign varies.
  - spotlight: slopes
  - expect: {slope-scale: {near: -0.3, within: 0.0001}}
  - set: {value: 9}
  - say: A clipped value sits on the top level, which is 7 scales high, so its slope is {slope-scale}. A few clipped values can outvote many rounded ones.
  - spotlight: slopes
  - expect: {slope-scale: 7}

  - set: {view: gradients, value: none}
  - say: "Our loss is the squared error, and the scale starts at {scale}. Predict: where does gradient descent take it?"
  - spotlight: sums
  - learn: 120
  - say: To {scale}, the floor of the valley, where rounding and clipping pull equally. That is {sqnr-db}, with no observer.
  - highlight: loss
  - expect: {scale: {near: 0.339, within: 0.02}, sqnr-db: {min: 19}}

  - set: {optimizer: sgd, reduction: sum, learning-rate: 0.001, scale: 0.6}
  - say: >-
      In a real network each weight has its own gradient, but the scale's is a sum over all 16,384 of them:
      {grad-scale}. Predict: what does plain SGD do with that, at a weight's rate of 0.001?
  - highlight: sums
  - expect: {grad-scale: {near: 1638, within: 60}}
  - learn: 3
  - say: The first step is longer than the scale itself, and the next flings it far away. It is now {scale}, and the SQNR is {sqnr-db}.
  - highlight: loss
  - expect: {scale: {min: 10}, sqnr-db: {max: 0.1}}

  - set: {grad-factor: auto, scale: 0.6}
  - learn: 200
  - say: LSQ therefore multiplies that gradient by 1/√(N·qmax), here {factor}. With the same rate, SGD now walks down to {scale}.
  - highlight: loss
  - expect: {factor: {near: 0.002953, within: 0.000001}, scale: {near: 0.339, within: 0.02}}

  - set: {optimizer: adam, learning-rate: 0.01, grad-factor: 1, scale: 0.6}
  - say: "Predict: does Adam blow up as well, with the factor back at 1?"
  - highlight: loss
  - learn: 100
  - say: No, it arrives at {scale}. Adam divides each gradient by its own typical size, which cancels any constant factor.
  - highlight: loss
  - expect: {scale: {near: 0.339, within: 0.02}}

  - set: {data: laplace, optimizer: sgd, learning-rate: 0.001, grad-factor: 1, scale: 1}
  - challenge:
      task: Back to SGD, on new data. Choose a gradient factor, and then press L to let it learn its way to 15.5 dB.
      goal: {sqnr-db: {min: 15.5}}
      allow: [grad-factor, learn]
      hints:
        - A factor of 1 flings the scale away. Press r, and change it before you learn.
        - Set grad-factor to auto, then let it learn for some seconds.
      solution:
        - set: {grad-factor: auto}
        - learn: 400
  - highlight: loss
  - say: A scale can be learned, but its gradient sums over the whole tensor. Under SGD, scale that sum down.
