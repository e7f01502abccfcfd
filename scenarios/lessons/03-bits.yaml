version: 1
title: Six decibels a bit
description: What SQNR measures, and what one more bit buys.
terms: [SQNR, dB, pin]
settings: {data: uniform, bits: 4, observer: minmax}
show: {knobs: [bits], metrics: [sqnr-db]}
steps:
  - say: >-
      An MSE means little without the size of the data. So divide the data's mean square by it. That is the SQNR,
      the signal-to-quantization-noise ratio. Higher is better.
  - say: >-
      It is given in decibels, dB. Every 10 dB is a factor of 10, and every 3 dB about a factor of 2. Here the ratio
      is about 225, or {sqnr-db}. From now on the lab fits the grid to the data for you.
    notes: 225 is a little over 10 × 10 × 2, so a little over 10 + 10 + 3 dB.
  - expect: {sqnr-db: {near: 23.52, within: 0.1}}

  - set: {bits: 6, zoom: 8}
  - pin
  - say: Six bits give {levels} levels and {sqnr-db}. The chart is zoomed in on a few of them. This result is now pinned, so any change from it will show beside the SQNR.
  - highlight: transfer
  - expect: {levels: 64}
  - ask:
      question: What does one more bit do to the SQNR?
      choices: [It adds about 3 dB, It adds about 6 dB, It doubles the decibels]
      answer: 2
      wrong:
        1: The errors halve, but the MSE squares them.
        3: The levels double. Decibels turn each factor into a sum.
  - highlight: transfer
  - set: {bits: 7}
  - say: It adds {sqnr-gain-db}. Twice the levels make half the scale, and so a quarter of the MSE. A factor of 4 is 6 dB.
  - highlight: transfer
  - expect: {levels: 128, sqnr-gain-db: {near: 6.05, within: 0.15}}

  - ask:
      question: Seven bits give {sqnr-db}. What will twelve give?
      metric: sqnr-db
      within: 1.5
      wrong:
        30: That is the gain. Add it to what seven bits give.
        low: Each of the five more bits adds 6 dB.
        high: Each of the five more bits adds 6 dB, and no more.
  - highlight: transfer
  - sweep: {setting: bits, to: 12, seconds: 3}
  - say: On flat data, the SQNR is about 6 dB times the bits. These steps are too fine to see.
  - highlight: transfer
  - expect: {sqnr-db: {near: 72.25, within: 0.2}}

  - set: {bits: 8, zoom: 1}
  - pin
  - ask:
      question: Eight bits give this flat data {sqnr-db}. What does a bell curve get, on a grid that covers it?
      choices: [More, The same, Less]
      answer: 3
      wrong:
        1: Its values crowd together, but the levels do not.
        2: That holds only for data that fills the grid evenly.
  - spotlight: input
  - expect: {sqnr-db: {near: 48.1, within: 0.15}}
  - set: {data: gaussian}
  - say: It gets {sqnr-db}. The grid has to span the rare tails, while most values are small and use the levels in the middle.
  - spotlight: input
  - expect: {sqnr-db: {near: 40, within: 1.5}}
  - set: {data: heavy-tailed}
  - say: Longer tails are worse again, at {sqnr-db}. Against the flat data, that is like losing more than three of the eight bits.
  - spotlight: input
  - expect: {sqnr-gain-db: {max: -18.1}}
  - pin
  - ask:
      question: How many decibels does a ninth bit add to this long-tailed data?
      metric: sqnr-gain-db
      within: 0.6
      wrong:
        low: The tails set the span, but one more bit still halves the scale.
        high: One more bit halves the scale, whatever the data.
  - spotlight: input
  - set: {bits: 9}
  - say: The data's shape decides where you start. From there, each bit adds the same.
  - spotlight: input
  - expect: {sqnr-gain-db: {near: 6.02, within: 0.2}}

  - unpin
  - set: {data: gaussian, bits: 4}
  - challenge:
      task: This bell curve has {sqnr-db} at four bits. Work out the fewest bits that give at least 50 dB, set them, and submit.
      goal: {sqnr-db: {min: 50, max: 56}}
      allow: [bits]
      blind: true
      hints:
        - Take the decibels that are missing, divide by 6, and round up.
      solution:
        - sweep: {setting: bits, to: 10}
  - spotlight: input
  - say: A bit is worth 6 dB. So any trick that gains 6 dB is worth a whole bit of every value.
