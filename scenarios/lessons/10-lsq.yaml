version: 1
title: Learning the scale
description: LSQ makes the scale a parameter. Why does it need a gradient factor?
terms: [LSQ, gradient factor, qmax]
settings: {data: gaussian, size: 16384, bits: 4, symmetric: true, scale: 1, zero-point: 0, gradient: lsq, reduction: sum, learning-rate: 0.01, view: inspect, value: 2.3}
show: {knobs: [scale, value], metrics: []}
steps:
  - say: >-
      An observer picks the scale by a rule. Learned Step Size Quantization, LSQ, trains it like any weight.
      For that, each output y needs a slope with respect to the scale s.
  - spotlight: formula
  - say: >-
      LSQ's slopes are in the marked row; the two above it come in a later lesson. Inside the grid, ∂y/∂s is the rounding error, counted in scales.
      2.3 becomes {y}, so its slope is {slope-scale}.
    notes: It comes from y = round(x/s)·s by the product rule, with the rounding passed straight through.
  - spotlight: slopes
  - expect: {y: 2, slope-scale: {near: -0.3, within: 0.0001}}

  - ask:
      question: The codes end at {qmax}, so the value 9 is clipped, and y = {qmax}·s. What is its ∂y/∂s?
      metric: slope-scale
      within: 0.01
      wrong:
        0: That is its slope for x. The top level does move with the scale.
        -2: That is its error. The rule for values inside the grid does not hold here.
        low: Add 1 to s, and see what 7·s gains.
        high: Add 1 to s, and see what 7·s gains.
  - spotlight: slopes
  - set: {value: 9}
  - say: A rounded value's slope lies between -0.5 and 0.5. So a few clipped values can outvote many rounded ones.
  - spotlight: slopes
  - expect: {slope-scale: 7}
  - set: {view: gradients, value: none}
  - say: Here is the slope for every x. It is a small sawtooth inside the grid, and flat at {qmin} and {qmax} beyond its ends.
  - spotlight: grad-scale
  - expect: {qmin: -8, qmax: 7}

  - show: {knobs: [optimizer, learning-rate], metrics: [sqnr-db, clipped]}
  - ask:
      question: Our loss is the sum of the squared errors. Where will Adam take the scale, from {scale}?
      choices: [To where the grid just covers the data, To where a few values are clipped, To nearly 0]
      answer: 2
      why: There rounding and clipping pull equally.
      wrong:
        1: Clipping a few rare values buys finer steps for all the rest.
        3: Nearly every value would be clipped, and each pulls the scale up.
  - spotlight: sums
  - learn: 120
  - say: It settles at {scale}, on the floor of the valley, with {clipped} clipped. That is {sqnr-db}, and no observer was needed.
  - spotlight: loss
  - expect: {scale: {near: 0.339, within: 0.02}, sqnr-db: {min: 19}, clipped: {min: 0.1%, max: 2%}}

  - set: {optimizer: sgd, scale: 0.6}
  - ask:
      question: >-
        Now plain SGD, from a scale of {scale}. Its gradient is a sum over all 16,384 values: {grad-scale}.
        At the same rate of {learning-rate}, how long is the first step?
      answer: 16.4
      within: 10%
      why: That is 27 times the scale itself.
      wrong:
        0.01: That is Adam's step. SGD multiplies the rate by the gradient.
        low: SGD's step is the rate times the gradient.
        high: SGD's step is the rate times the gradient.
    notes: A weight's gradient has one term here, and the scale's has 16,384. No one rate suits both.
  - spotlight: sums
  - expect: {grad-scale: {near: 1638, within: 10}}
  - learn: 3
  - say: The first step hits the floor near 0, and the next flings the scale away. After three it is {scale}, and every value rounds to 0.
  - spotlight: sums
  - expect: {scale: {min: 10}, codes-used: 1, flushed: 100%}

  - set: {grad-factor: auto, scale: 0.6}
  - show: {knobs: [grad-factor]}
  - learn: 100
  - say: >-
      So LSQ shrinks that gradient by a gradient factor, 1/√(N·qmax), for N values and a top code of qmax.
      Here it is {factor}. From 0.6 and at the same rate, SGD now walks down to {scale}.
  - spotlight: loss
  - expect: {factor: {near: 0.002953, within: 0.000001}, scale: {near: 0.339, within: 0.02}}

  - set: {optimizer: adam, grad-factor: 1, scale: 0.6}
  - ask:
      question: Back to Adam and 0.6, with the factor at 1 again. What happens?
      choices: [It finds the valley, It is flung away too, It hardly moves]
      answer: 1
      why: Adam divides each gradient by its own typical size.
      wrong:
        2: Adam's steps are about as long as the rate, however large the gradient.
        3: Steps of about 0.01 cover the way in a few dozen.
  - spotlight: loss
  - learn: 100
  - say: It arrives at {scale}. A constant factor cancels in Adam's division, so it is SGD that needs one.
  - spotlight: loss
  - expect: {scale: {near: 0.339, within: 0.02}}

  - set: {data: laplace, size: 65536, optimizer: sgd, scale: 1}
  - challenge:
      task: >-
        SGD again, on 65,536 new values with a top code of {qmax}, and the factor must stay at 1. Work out a learning
        rate that does what 0.01 would with LSQ's factor. Submitting takes 30 steps.
      goal: {sqnr-db: {min: 15.9}}
      allow: [learning-rate]
      blind: true
      then: [learn: 30]
      hints:
        - A step is the rate times the factor times the gradient, so the rate can take the factor in.
        - √(65,536 × 7) is about 677. Press enter to type a rate, such as 2e-3.
      solution:
        - set: {learning-rate: 1.5e-5}
  - spotlight: loss
  - say: A scale can be learned, but its gradient sums over the whole tensor. Under SGD, shrink that sum, or give the scale a rate of its own.
  - spotlight: loss
