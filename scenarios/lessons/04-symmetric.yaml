version: 1
title: Symmetric or affine
description: When a grid centred on zero is free, and when it costs a bit.
terms: [affine, symmetric, signed]
settings: {data: gaussian, bits: 4, observer: minmax}
show: {knobs: [bits, zero-point], metrics: [sqnr-db, codes-used]}
steps:
  - say: >-
      This grid is affine: it spans the data from its least value to its greatest, and takes whatever zero
      point that needs. Here it is {zero-point}.
  - highlight: input
  - expect: {clipped: 0, zero-point: 7}
  - pin
  - show: {knobs: [symmetric]}
  - say: >-
      The other kind is symmetric: centred on 0, and as wide as the largest value needs. Its codes are signed, so
      they run from -8 to 7, and its zero point is always 0. That makes the arithmetic cheaper.
    notes: The lesson matmul shows the term that a zero point adds to every sum.
  - highlight: input
  - ask:
      question: The affine grid gives this bell curve {sqnr-db}. What will a symmetric one lose?
      choices: [Under 1 dB, About 3 dB, About 6 dB]
      answer: 1
      wrong:
        2: That needs a grid 1.4 times as wide, and these two tails are nearly equal.
        3: That needs a grid twice as wide, and these two tails are nearly equal.
  - highlight: input
  - set: {symmetric: true}
  - say: >-
      The SQNR changes by {sqnr-gain-db}, since the data was nearly centred already. Weights usually are, so they usually
      get a symmetric grid. The shadow in the lower chart is the pinned, affine result.
  - highlight: input
  - expect: {zero-point: 0, qmin: -8, qmax: 7, sqnr-gain-db: {min: -1, max: 0}}

  - set: {data: post-relu, symmetric: false, log-counts: true, zoom: 0.5, center: 4.25}
  - pin
  - ask:
      question: These activations come from a ReLU. An affine grid gives them {sqnr-db}. What will a symmetric one give?
      metric: sqnr-db
      within: 1
      wrong:
        18.7: The scale doubles, and the MSE goes with its square.
        low: The scale only doubles, as it does with one bit less.
        high: It has to reach as far below 0 as above, so the scale doubles.
  - highlight: input
  - expect: {data-min: 0, zero-point: 0}
  - set: {symmetric: true}
  - say: The change is {sqnr-gain-db}. Half of the grid lies where there is no data, so only {codes-used} of the {levels} codes are used. That is one bit thrown away.
  - highlight: input
  - expect: {sqnr-gain-db: {near: -6.02, within: 0.3}, codes-used: 8}

  - set: {symmetric: false}
  - show: {knobs: [signed]}
  - ask:
      question: Back to affine, with the codes {qmin} to {qmax}. What if it stays affine, but takes the signed codes -8 to 7?
      choices: [It loses 6 dB again, It clips the upper half, It loses nothing]
      answer: 3
      wrong:
        1: That came from centring the grid on 0. An affine grid stays on the data.
        2: The zero point moves down with the codes, so the levels stay.
  - highlight: input
  - expect: {qmin: 0, qmax: 15}
  - set: {signed: true}
  - say: Signed is not the same as symmetric. The zero point is now {zero-point}, and the levels are the same ones under other numbers.
  - highlight: input
  - expect: {zero-point: -8, sqnr-gain-db: {near: 0, within: 0.001}, clipped: 0}

  - unpin
  - set: {data: uniform, log-counts: false, signed: auto, symmetric: true, bits: 8}
  - shift: -1
  - reset-observer
  - set: {zoom: 0.5, center: -2.1}
  - challenge:
      task: This tensor gets {sqnr-db} from eight symmetric bits. Keep at least 41 dB, with no more than 64 levels.
      goal: {sqnr-db: {min: 41}, levels: {max: 64}}
      allow: [bits, symmetric, signed]
      blind: true
      hints:
        - 64 levels are six bits, and two bits less cost 12 dB. You have to win one back.
        - Look at which half of the grid has data over it.
      solution:
        - set: {symmetric: false}
        - set: {bits: 6}
  - spotlight: input
  - say: Use symmetric for data that is centred on 0, and affine for data that is not. On one-sided data, the wrong choice costs a bit.
  - expect: {data-max: {max: 0}}
