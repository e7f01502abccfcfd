version: 1
title: Clipping against rounding
description: Why the best grid does not cover all of the data.
settings: {data: gaussian, bits: 4, symmetric: true, scale: 0.65, zero-point: 0}
show: {knobs: [scale], metrics: [sqnr-db, clipped]}
steps:
  - say: This grid covers every value. Nothing is clipped, so all of the error comes from rounding, and the SQNR is {sqnr-db}.
  - spotlight: input
  - expect: {clipped: 0, sqnr-db: {near: 14.53, within: 0.1}}
  - pin
  - ask:
      question: We shrink the scale to about half, so that the grid cuts off both tails. What does the SQNR do?
      choices: [It falls, It rises, It stays the same]
      answer: 2
      wrong:
        1: Clipped values get worse, but they are few, and all the others get better.
        3: The gain and the loss are not equal. The tails hold very few values.
    notes: Most rooms vote for a fall. Let someone argue for it first.
  - spotlight: input
  - sweep: {setting: scale, to: 0.34, seconds: 3}
  - say: We gain {sqnr-gain-db}. Just {clipped} of the values are clipped, and all the others are rounded almost twice as finely.
  - spotlight: input
  - expect: {sqnr-gain-db: {near: 4.7, within: 0.2}, clipped: {near: 0.73%, within: 0.15%}}
  - say: >-
      This chart has the error at every scale. Rounding's part rises to the right and clipping's to the left, so
      their sum is a valley. Its floor is at {best-scale}.
  - spotlight: error
  - expect: {best-scale: {near: 0.339, within: 0.012}}

  - pin
  - ask:
      question: Which is worse, half of the best scale or twice it?
      choices: [Half of it, Twice it, They are equally bad]
      answer: 1
      wrong:
        2: That makes the rounding errors twice as large, but a clipped value's error has no limit.
        3: The two sides have different causes, and one grows faster.
  - spotlight: input
  - sweep: {setting: scale, to: 0.68}
  - say: Twice the best scale changes the SQNR by {sqnr-gain-db}.
  - spotlight: error
  - expect: {sqnr-gain-db: {near: -5.1, within: 0.3}}
  - sweep: {setting: scale, to: 0.17, seconds: 3}
  - say: Half of it changes the SQNR by {sqnr-gain-db}, and clipping makes {clipping-share} of the error. The valley is steeper on the left, so when in doubt, take the larger scale.
  - spotlight: error
  - expect: {sqnr-gain-db: {max: -8}, clipping-share: {min: 90%}}

  - unpin
  - set: {observer: mse, observe: true}
  - show: {knobs: [bits]}
  - ask:
      question: At four bits, the best scale clips {clipped} of the values. How much does the best one clip at eight bits?
      choices: [Far more, About the same, Far less]
      answer: 3
      wrong:
        1: Clipping is the price of finer steps, and these are fine already.
        2: A clipped value costs as much as before, but finer steps now win far less.
  - spotlight: error
  - expect: {scale: {near: 0.339, within: 0.012}, clipped: {min: 0.5%}}
  - sweep: {setting: bits, to: 8}
  - say: It clips {clipped}. With this many levels rounding is cheap, and there is little to win by giving up the tails.
  - spotlight: error
  - expect: {clipped: {max: 0.03%}}

  - set: {data: laplace, bits: 3, observer: minmax}
  - challenge:
      task: Three bits and long tails leave only {sqnr-db}. Clip on purpose to reach 10.8 dB, but clip no more than 1 %. Your scale is tried on fresh numbers.
      goal: {sqnr-db: {min: 10.8}, clipped: {max: 1%}}
      allow: [scale]
      then: [stream: 1]
      hints:
        - The valley's floor is at {best-scale}, but that clips too much.
        - Stay a little to the right of the floor, where the valley is gentle.
      solution:
        - sweep: {setting: scale, to: 0.9}
  - highlight: error
  - say: A scale trades rounding for clipping. The fewer bits you have, the more it pays to clip.
  - highlight: error
