version: 1
title: Scale and rounding
description: What a scale is, and how large an error rounding makes.
settings: {data: uniform, bits: 4, symmetric: true, scale: 0.25, zero-point: 0}
steps:
  - say: >-
      To quantize is to replace each number by the nearest of a few levels. Here are numbers
      spread evenly from -1 to 1. The ticks on the line under them are the levels, one scale apart: {scale}.
  - highlight: input
  - expect: {data-min: {near: -1, within: 0.001}, data-max: {near: 1, within: 0.001}, scale: 0.25}

  - say: "Predict: with levels at every multiple of 0.25, what becomes of 0.6? And of 0.65?"
  - set: {view: inspect, value: 0.6}
  - say: >-
      0.6 is 2.4 scales from zero. That rounds to {code}, the code, which is all that gets stored.
      The code times the scale reads back as {y}.
  - highlight: formula
  - expect: {code: 2, y: 0.5}
  - set: {value: 0.65}
  - say: 0.65 is 2.6 scales from zero, so it gets code {code} and reads back as {y}. The line between the two is half way, at 0.625.
  - highlight: formula
  - expect: {code: 3, y: 0.75}

  - set: {view: quantize, value: none}
  - say: Do that for every input and you get a staircase. Each tread is one scale wide, so rounding is never off by more than half a scale.
  - highlight: transfer
  - say: The smooth input has become {codes-used} spikes, one for each code in use. The two at the ends are half as tall, because half of their tread holds no data.
  - highlight: output
  - expect: {codes-used: 9}

  - pin
  - say: "The mean squared error, MSE on the left, is {mse}. Predict: if the scale doubles, does the MSE double too?"
  - spotlight: output
  - expect: {mse: {near: 0.005208, within: 0.0001}}
  - sweep: {setting: scale, to: 0.5}
  - say: >-
      It is four times as large: {mse}. The errors are spread evenly over one tread, and the mean
      square of such a spread is scale²/12.
  - highlight: output
  - expect: {mse: {near: 0.020833, within: 0.0004}}

  - say: "So smaller is better. Predict: is a scale of 0.05 better still?"
  - spotlight: input
  - sweep: {setting: scale, to: 0.05, seconds: 3}
  - say: >-
      No. Four bits give only {levels} levels, and these now end at {grid-max}. So {clipped} of the
      values lie beyond the grid and are clipped, and the MSE is up to {mse}.
  - highlight: input
  - expect: {levels: 16, clipped: {near: 0.6, within: 0.01}, mse: {min: 0.05}}

  - unpin
  - challenge:
      task: Your turn. Turn the scale with the left and right arrows, and get the MSE under 0.0018.
      goal: {mse: {max: 0.0018}}
      allow: [scale]
      hints:
        - Grow the scale until the levels just cover the data.
        - The top code is 7, and it has to reach about 0.95.
      solution:
        - sweep: {setting: scale, to: 0.133}
  - say: The scale is the gap between levels. Make it as small as you can while the levels still cover the data.
