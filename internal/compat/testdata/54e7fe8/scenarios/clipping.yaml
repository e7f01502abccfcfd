version: 1
title: Clipping against rounding
description: Why the best grid does not cover all of the data.
settings: {data: gaussian, bits: 4, symmetric: true, scale: 0.65, zero-point: 0}
steps:
  - say: This grid covers every value. Nothing is clipped, so all of the error comes from rounding, and the SQNR is {sqnr-db}.
  - spotlight: input
  - expect: {clipped: 0, sqnr-db: {near: 14.53, within: 0.1}}
  - pin
  - say: "Predict: if we shrink the scale until the grid cuts off the tails, does the total error rise or fall?"
  - spotlight: input
  - sweep: {setting: scale, to: 0.34, seconds: 3}
  - say: >-
      It falls: we gain {sqnr-gain-db}. Just {clipped} of the values are clipped, and all the others are
      rounded almost twice as finely.
  - highlight: input
  - expect: {sqnr-gain-db: {near: 4.7, within: 0.2}, clipped: {near: 0.73%, within: 0.15%}}
  - say: >-
      This chart has the error at every scale. Rounding rises to the right and clipping to the left, so
      their sum is a valley. Its floor is at {best-scale}.
  - highlight: error
  - expect: {best-scale: {near: 0.339, within: 0.012}}

  - say: "Predict: which is worse, half of the best scale or twice it?"
  - spotlight: input
  - pin
  - sweep: {setting: scale, to: 0.68}
  - say: Twice the scale changes the SQNR by {sqnr-gain-db}.
  - highlight: error
  - expect: {sqnr-gain-db: {near: -5.1, within: 0.3}}
  - sweep: {setting: scale, to: 0.17, seconds: 3}
  - say: Half the scale changes it by {sqnr-gain-db}, and clipping is {clipping-share} of the error. The valley is steeper on the left, so when in doubt, err on the large side.
  - highlight: error
  - expect: {sqnr-gain-db: {max: -8}, clipping-share: {min: 90%}}

  - unpin
  - set: {observer: mse, observe: true}
  - say: "The mse observer searches for that floor by itself. At four bits it clips {clipped}. Predict: does it clip more at eight bits, or less?"
  - highlight: error
  - expect: {scale: {near: 0.339, within: 0.012}, clipped: {min: 0.5%}}
  - sweep: {setting: bits, to: 8}
  - say: "Far less: {clipped}. With fine steps rounding is cheap, and there is little to win by giving up the tails."
  - highlight: error
  - expect: {clipped: {max: 0.03%}}

  - set: {data: laplace, bits: 3, observer: minmax}
  - challenge:
      task: Three bits and long tails leave only {sqnr-db}. Clip on purpose, and reach 11 dB.
      goal: {sqnr-db: {min: 11}}
      allow: [scale]
      hints:
        - Shrink the scale. The tab key shows the valley, with a dot for where you are.
        - The floor is at {best-scale}.
      solution:
        - sweep: {setting: scale, to: 0.75}
  - say: A scale trades rounding for clipping. The fewer bits you have, the more it pays to clip.
