version: 1
title: The fused observer and learnable
description: Where PyTorch's training operators follow rules of their own.
terms: [fused observer, learnable, learnable-2020]
settings: {data: "[-1, -0.3, 0.2, 1]", size: 16384, bits: 8, symmetric: true, observer: moving-average, view: observe}
show: {knobs: [observer, symmetric], metrics: []}
steps:
  - say: This is PyTorch's moving average, which is written in Python. At eight bits, on data from -1 to 1, it gives the scale 1/127.5 = {scale}.
  - spotlight: formula
  - expect: {scale: {near: 0.00784314, within: 0.00000001}}
  - set: {observer: fused}
  - say: >-
      For speed, training uses the fused observer, which averages and quantizes in one operator. It has its own rule.
      The low end must fit in 128 steps and the high end in 127, so the scale is {scale}.
    notes: PyTorch's default settings for training choose it, so many use it without knowing.
  - spotlight: formula
  - expect: {scale: {near: 0.00787402, within: 0.00000001}}

  - ask:
      question: What scale does it give to data from -2 to 1? You can type a fraction.
      metric: scale
      within: 0.18%
      wrong:
        0.015686: That is the Python rule.
        0.015748: The low end has 128 steps, not 127.
        low: The low end needs 2/128, and the high end 1/127. Take the larger.
        high: The low end needs 2/128, and the high end 1/127. Take the larger.
  - spotlight: formula
  - set: {data: "[-2, -0.3, 0.2, 1]"}
  - say: The low end decides this time. The scale is 2/128, and -2 lands exactly on the code {qmin}.
  - spotlight: formula
  - expect: {scale: 0.015625, code: -128, error: 0}

  - set: {data: post-relu, bits: 4, observer: moving-average, view: quantize, log-counts: true}
  - show: {knobs: [zero-point], metrics: [sqnr-db, codes-used]}
  - ask:
      question: At four bits, activations after a ReLU use only {codes-used} of these {levels} symmetric codes. What does the fused observer do with them?
      choices: [It drops the symmetry, It does the same, It stops with an error]
      answer: 1
      why: It centres the grid only if the data has both signs.
      wrong:
        2: You would expect so, as symmetric is on. But it does not.
        3: It goes on, and gives no warning.
  - spotlight: output
  - expect: {codes-used: 8, zero-point: 0}
  - pin
  - set: {observer: fused}
  - say: It spreads them over the whole grid, and gains {sqnr-gain-db}. But its zero point is {zero-point}. If the deployed model assumes 0, it runs on a grid that you never trained on.
  - spotlight: output
  - expect: {codes-used: {min: 15}, zero-point: -8, sqnr-gain-db: {near: 6, within: 0.3}}

  - unpin
  - set: {data: gaussian, symmetric: false, signed: true, scale: 1, zero-point: 0, gradient: learnable, view: inspect, value: 9}
  - show: {knobs: [gradient, value, scale]}
  - say: >-
      PyTorch's way to train a scale is the rule learnable. It is like LSQ, but trains the zero point z too.
      Only a clipped value, such as this 9, has a slope for z. It pulls the grid toward itself.
  - spotlight: slopes
  - expect: {slope-scale: 7, slope-zero-point: -1}
  - set: {value: 6.8}
  - say: >-
      The rules differ on what counts as clipped. 6.8 rounds to the top code, 7. For learnable it is inside, and ∂y/∂s is
      {slope-scale}. The older form, learnable-2020, counts any end code as clipped, and gives 7.
  - spotlight: slopes
  - expect: {code: 7, slope-scale: {near: 0.2, within: 0.0001}, slope-zero-point: 0}
  - set: {gradient: learnable-2020}
  - expect: {slope-scale: 7}
  - set: {gradient: learnable}

  - ask:
      question: For learnable, a value is clipped only if it rounds to beyond the top code. What is its ∂y/∂s for 7.2?
      metric: slope-scale
      within: 0.01
      wrong:
        7: That is what the other two say. But 7.2 rounds to 7, which is on the grid.
        0.2: The error is y − x, and y is the smaller now.
        low: It rounds to 7, so the slope is its rounding error.
        high: It rounds to 7, so the slope is its rounding error.
  - spotlight: slopes
  - set: {value: 7.2}
  - say: LSQ clips whatever is past 7 before rounding. So the three agree except around the end codes, and those are half of a 2-bit grid.
  - spotlight: slopes
  - expect: {slope-scale: {near: -0.2, within: 0.0001}}

  - set: {view: gradients, value: none, signed: false, scale: 0.35, zero-point: 2, learning-rate: 0.007, zero-point-rate: 0.007}
  - show: {knobs: [learning-rate, zero-point-rate], metrics: [clipped]}
  - ask:
      question: >-
        On the codes {qmin} to {qmax}, this bell curve wants a zero point of 7 or 8, and has {zero-point}. Adam trains it at the
        scale's rate, 0.007. Where is it after 100 steps?
      choices: [At 7 or 8, Far past 8, At 2 or 3]
      answer: 3
      why: Adam's steps are about as long as the rate.
      wrong:
        1: It heads that way, but 100 steps of 0.007 make less than one code.
        2: 100 steps of 0.007 make less than one code.
  - spotlight: sums
  - learn: 100
  - say: It has crept to {latent-zero-point}, which is used as {zero-point}. The scale has grown to {scale} to make up for it, and we get only {sqnr-db}.
  - spotlight: sums
  - expect: {latent-zero-point: {near: 2.55, within: 0.15}, scale: {min: 0.55}, sqnr-db: {max: 15}}

  - set: {gradient: lsq, scale: 0.35, zero-point: 2}
  - challenge:
      task: Back to the start, now under lsq. Choose a rule and a rate for the zero point that centre the grid. Submitting takes 100 steps.
      goal: {sqnr-db: {min: 18.8}}
      allow: [gradient, zero-point-rate]
      blind: true
      then: [learn: 100]
      hints:
        - Which rules give the zero point a gradient at all?
        - It has five codes to go, and slows as fewer values clip. Give it several times 5/100.
      solution:
        - set: {gradient: learnable, zero-point-rate: 0.5}
  - spotlight: sums
  - say: To match a PyTorch run, ask which observer and which rule it used. And a zero point counts in codes, so it needs a far larger rate than a scale.
  - spotlight: progress
