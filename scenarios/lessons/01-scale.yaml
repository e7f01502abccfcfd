version: 1
title: Scale and rounding
description: What a scale is, and how large an error rounding makes.
terms: [quantization, level, scale, code, MSE, grid, clipping]
settings: {data: uniform, bits: 4, symmetric: true, scale: 0.25, zero-point: 0}
show: {knobs: [scale], metrics: []}
steps:
  - say: >-
      To quantize is to replace each number by the nearest of a few levels. These numbers are spread evenly
      from -1 to 1. The ticks under them are the levels, together called the grid. The gap between two is the scale: {scale}.
    notes: Point at the ticks. Everything in the course is about where to put them.
  - highlight: input
  - expect: {data-min: {near: -1, within: 0.001}, data-max: {near: 1, within: 0.001}, scale: 0.25}

  - ask:
      question: There is a level at every multiple of 0.25. What becomes of 0.65?
      choices: [It becomes 0.5, It becomes 0.625, It becomes 0.75]
      answer: 3
      why: It is 0.1 away, and 0.5 is 0.15 away.
      wrong:
        1: That is rounding down. A number goes to the nearest level, up or down.
        2: That is half way between two levels, and is no level itself.
  - highlight: input
  - set: {view: inspect, value: 0.65}
  - show: {knobs: [value]}
  - say: >-
      0.65 is 2.6 scales from zero. That rounds to {code}, the code, which is all that gets stored.
      The code times the scale reads back as {y}. The formula's z and clamp change nothing here, and come later.
  - spotlight: formula
  - expect: {code: 3, y: 0.75}

  - ask:
      question: With the same scale, which code stores -0.6?
      metric: code
      wrong:
        -0.5: That is what it reads back as. The code counts scales from zero.
        -2.4: A code is a whole number, so round that.
        -3: That rounds down, and the nearest code is the other way.
        2: Below zero, the code is negative too.
        low: Divide by the scale, then round.
        high: Divide by the scale, then round.
  - spotlight: formula
  - set: {value: -0.6}
  - say: -0.6 is -2.4 scales from zero. It gets the code {code}, and reads back as {y}.
  - spotlight: formula
  - expect: {code: -2, y: -0.5}

  - set: {view: quantize, value: none}
  - say: Do that for every input and you get a staircase. Each tread is one scale wide, so rounding is never off by more than half a scale.
  - highlight: transfer
  - show: {metrics: [mse]}
  - say: >-
      The smooth input has become {codes-used} spikes, one for each code in use. To measure the damage, square
      each number's error and take the mean. That is the MSE, the mean squared error: {mse}.
    notes: The two end spikes are half as tall, because half of their tread holds no data.
  - highlight: output
  - expect: {codes-used: 9, mse: {near: 0.005208, within: 0.0001}}

  - ask:
      question: The MSE is {mse}. What will it be when the scale doubles?
      metric: mse
      within: 15%
      wrong:
        0.0104: Each error doubles, but the MSE squares it.
        low: The errors double, and the MSE is their square.
        high: The errors only double, and the MSE is their square.
    notes: Take a vote between twice and four times before anyone types.
  - spotlight: output
  - sweep: {setting: scale, to: 0.5}
  - say: Twice the scale, four times the MSE. The errors are spread evenly over one tread, and the mean square of such a spread is scale²/12.
  - highlight: output
  - expect: {mse: {near: 0.020833, within: 0.0004}}

  - ask:
      question: Four bits give {levels} codes, from {qmin} to {qmax}. What will a scale of 0.05 do to the MSE?
      choices: [Raise it, Lower it 10 times, Lower it 100 times]
      answer: 1
      why: Watch the two ends.
      wrong:
        2: The treads shrink 10 times, but so does the reach of the top code.
        3: That is what scale²/12 says, but only for numbers that the codes can reach.
  - spotlight: input
  - sweep: {setting: scale, to: 0.05, seconds: 3}
  - show: {metrics: [clipped]}
  - say: >-
      The grid now ends at {qmax} × {scale} = {grid-max}. Numbers beyond it are
      clipped: they are clamped to its end, however far that is. Here {clipped} are, and the MSE is up to {mse}.
  - highlight: input
  - expect: {levels: 16, clipped: {near: 0.6, within: 0.01}, mse: {min: 0.05}}

  - set: {bits: 6, scale: 0.05}
  - show: {knobs: [bits]}
  - challenge:
      task: >-
        Six bits give the codes {qmin} to {qmax}. Work out a scale that just covers -1 to 1, press enter to
        type it, and space to submit. It will be tried on fresh numbers.
      goal: {mse: {max: 0.0001}, clipped: {max: 0.1%}}
      allow: [scale]
      blind: true
      then: [stream: 1]
      hints:
        - Too large a scale rounds coarsely, and too small a one clips.
        - The top code times the scale has to reach 1.
      solution:
        - sweep: {setting: scale, to: 0.0323}
  - spotlight: input
  - say: The scale is the gap between levels. Make it as small as you can while the grid still covers the data.
  - expect: {mse: {near: 0.0000869, within: 0.000002}, clipped: 0}
