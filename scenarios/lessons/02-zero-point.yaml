version: 1
title: The zero point and the exact zero
description: How the grid slides along the data, and why it slides in whole steps.
terms: [zero point, qmin, qmax]
settings: {data: post-relu, bits: 3, scale: 0.5, zero-point: 4, log-counts: true, zoom: 0.7, center: 5}
show: {knobs: [zero-point, scale], metrics: [mse, clipped, codes-used]}
steps:
  - say: >-
      These are activations after a ReLU: none is negative. The counts are on a log scale, to show the thin tail.
      This time the codes run from {qmin} to {qmax}. The least is called qmin, and the greatest qmax.
  - highlight: input
  - expect: {data-min: 0, qmin: 0, qmax: 7}
  - say: >-
      The zero point, z, is the code that stands for 0. Here it is {zero-point}. Every other code counts scales
      from there: a code q reads back as (q − z) × scale.
    notes: Count the ticks from the left, 0 to 4, and land on the spike.
  - highlight: input
  - expect: {zero-point: 4}

  - ask:
      question: The scale is {scale} and the zero point {zero-point}. Which code stores 1.1?
      metric: code
      wrong:
        2: That is the number of scales from 0, and 0 has the code 4.
        -2: The zero point is added when storing, and taken off when reading.
        1: That is what it reads back as.
        low: Divide by the scale, round, and add the zero point.
        high: Divide by the scale, round, and add the zero point.
  - highlight: input
  - set: {view: inspect, value: 1.1}
  - say: 1.1 is about 2 scales above 0, so its code is 2 above the zero point. Code {code} reads back as {y}.
  - spotlight: formula
  - expect: {code: 6, y: 1}

  - set: {view: quantize, value: none}
  - say: Codes 0 to 3 stand for negative numbers that never come, so only {codes-used} are used. And the grid ends at {grid-max}, which clips {clipped} of the values.
  - highlight: output
  - expect: {codes-used: 4, grid-max: 1.5, clipped: {near: 4%, within: 0.3%}}
  - ask:
      question: The MSE is {mse}. Which zero point covers the most of that tail, at the same scale?
      choices: [The least code, A middle code, The greatest code]
      answer: 1
      why: Then every other code lies above 0.
      wrong:
        2: That is where it is now, with half of the codes below 0.
        3: Then 0 is the top level, and every other one is negative.
  - highlight: input
  - expect: {mse: {near: 0.032, within: 0.001}}
  - sweep: {setting: zero-point, to: 0, seconds: 3}
  - say: A lower zero point slides the grid to the right. It now ends at {grid-max}, all {codes-used} codes are used, and the MSE is down to {mse}.
  - highlight: input
  - expect: {codes-used: 8, grid-max: 3.5, mse: {near: 0.0104, within: 0.0005}}

  - ask:
      question: Half of this tensor is exactly 0. Suppose that the zero point were 0.4. Then 0 would get the code 0. What would that read back as?
      metric: grid-min
      within: 0.001
      wrong:
        0: Only the zero point reads back as 0, and no code is 0.4.
        0.2: The zero point is taken off the code, so the result is negative.
        -0.4: That is in steps. Multiply by the scale.
        low: Use (q − z) × scale.
        high: Use (q − z) × scale.
  - highlight: input
  - set: {float-zero-point: true, zero-point: 0.4}
  - say: >-
      Every zero is now {grid-min}, and the MSE has tripled, to {mse}. Errors that all lean one way also add up in
      the next layer. So a zero point is a whole number, and 0 stays exact.
    notes: Padding is all zeros too. That was the first reason for the rule.
  - highlight: output
  - expect: {grid-min: {near: -0.2, within: 0.0001}, mse: {near: 0.031, within: 0.001}}

  - set: {float-zero-point: false, data: uniform, log-counts: false, zoom: 1, center: 0, bits: 4, scale: 0.25, zero-point: 2}
  - shift: -0.6
  - challenge:
      task: >-
        This data runs from -1.6 to 0.4, and the codes from {qmin} to {qmax}. Work out a scale and a zero point that
        just cover it. Choose each knob, and press enter to type its value.
      goal: {mse: {max: 0.0017}, clipped: {max: 1%}}
      allow: [scale, zero-point]
      blind: true
      then: [stream: 1]
      hints:
        - Sixteen levels have 15 gaps, and those have to span 2.
        - Code 0 has to stand for -1.6. How many scales below 0 is that?
      solution:
        - set: {scale: 0.1333, zero-point: 12}
  - spotlight: input
  - say: The scale sets how wide the grid is, and the zero point where it lies. The scale is the data's span over the gaps, and the zero point counts the scales below 0.
  - expect: {data-min: {near: -1.6, within: 0.001}, data-max: {near: 0.4, within: 0.001}, clipped: 0}
