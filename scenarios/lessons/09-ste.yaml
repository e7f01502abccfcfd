version: 1
title: The straight-through estimator
description: How a gradient gets through a staircase.
terms: [dequantize, fake quantization, STE]
settings: {data: gaussian, bits: 3, symmetric: true, scale: 0.5, zero-point: 0, gradient: ste, zoom: 1.4}
show: {knobs: [scale], metrics: [sqnr-db, clipped]}
steps:
  - say: >-
      A network can train with its rounding in place. Each value is quantized and at once dequantized: turned back
      into a float. That is fake quantization, and gradients have to pass back through its staircase.
  - spotlight: transfer
  - ask:
      question: What is the slope of this staircase, at almost every x?
      choices: [One, Zero, The scale, Infinite]
      answer: 2
      wrong:
        1: That is its slope on average. Look at a single tread.
        3: That is the height of a step. Look at the tread between two steps.
        4: Only at the jumps, and almost no x is exactly on one.
  - spotlight: transfer
  - set: {view: inspect, value: 0.55}
  - show: {knobs: [value]}
  - say: Let us measure it. The input 0.55 gives the output {y}. Next we nudge the input up.
  - spotlight: formula
  - expect: {y: 0.5}
  - sweep: {setting: value, to: 0.7}
  - say: 0.7 gives {y} as well. Gradients are multiplied by this slope of 0 on their way back, so no weight before it would ever learn.
  - spotlight: formula
  - expect: {y: 0.5}

  - set: {view: quantize, value: none}
  - say: >-
      The straight-through estimator, STE, pretends. On the way back it smooths the steps away, and uses the slope
      of what is left. Inside the grid that is the diagonal, with a slope of 1.
    notes: Trace the diagonal with a pointer, and stop at the top step.
  - spotlight: transfer
  - ask:
      question: The grid ends at {grid-max}. What slope does the STE give at x = 3?
      metric: slope-input
      within: 0.01
      wrong:
        1: Only the rounding is smoothed away. The clipping stays, and it is flat.
        low: The output never falls as x rises.
        high: Out there, every x gives the same output.
  - spotlight: transfer
  - expect: {grid-max: 1.5}
  - set: {view: gradients, value: 3}
  - say: So the slope is a window, 1 inside the grid and 0 outside. The backward pass just multiplies each gradient by it.
  - spotlight: grad-x
  - expect: {slope-input: 0, y: 1.5}

  - set: {view: quantize, value: none}
  - ask:
      question: The top level is {grid-max}, and the scale {scale}. The window closes where values start to round to a code that the grid lacks. At which x?
      answer: 1.75
      within: 0.02
      wrong:
        1.5: 1.6 is past the top level, but it still rounds to it.
        2: That would be the next level, and rounding to it starts half way there.
        low: Values round to the top level from half a scale on either side.
        high: Values round to the top level from half a scale on either side.
  - spotlight: transfer
  - set: {view: gradients, value: 1.74}
  - expect: {slope-input: 1}
  - set: {value: 1.76}
  - expect: {slope-input: 0}
  - set: {value: none}
  - say: The window reaches half a scale beyond each end of the grid. The {clipped} of the values outside it are the clipped ones.
  - spotlight: grad-x

  - sweep: {setting: scale, to: 0.1, seconds: 3}
  - say: A scale that is too small does double harm. Now {clipped} of the values are clipped, and they also get no gradient that could bring them back.
  - spotlight: grad-x
  - expect: {clipped: {near: 69%, within: 1%}}

  - challenge:
      task: >-
        99 % of these values lie within 2.58 of zero, and the codes run from {qmin} to {qmax}. Work out the smallest scale
        whose window takes in all of those. It is tried on fresh numbers.
      goal: {clipped: {max: 0.8%}, sqnr-db: {min: 13}}
      allow: [scale]
      blind: true
      then: [stream: 1]
      hints:
        - The upper end is the nearer one. How many scales above 0 does the window close?
        - It closes at 3.5 scales, and has to reach 2.58.
      solution:
        - sweep: {setting: scale, to: 0.737}
  - spotlight: grad-x
  - say: Forward, the values are rounded. Backward, the gradient passes unchanged wherever the value was not clipped.
  - spotlight: grad-x
