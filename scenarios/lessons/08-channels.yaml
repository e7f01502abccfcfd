version: 1
title: Per channel and per group
description: Why one scale for a whole tensor is too few, and what more scales cost.
terms: [channel, per-tensor, median row, wiped, bits a value, group, granularity]
settings: {data: uneven-channels, bits: 4, symmetric: true, observer: minmax, view: channels}
show: {knobs: [bits], metrics: [sqnr-db, flushed]}
steps:
  - say: >-
      This weight matrix has 32 rows. Each makes one output, and is called a channel. Their ranges differ over a
      hundredfold, but the grid is per-tensor: they all share one scale.
  - spotlight: ranges
  - expect: {bits-per-value: {near: 4, within: 0.001}}
  - ask:
      question: The whole tensor scores {sqnr-db}. What does a typical row get?
      choices: [A little more, About the same, Nearly 0 dB]
      answer: 3
      wrong:
        1: A narrow row has the same coarse steps, and less signal.
        2: The total adds up squares, so it speaks for the widest rows.
  - spotlight: ranges
  - expect: {sqnr-db: {min: 8}}
  - say: >-
      Each bar is a row's error, and at 100 % that is as large as the row. In all, {wiped-channels} rows are wiped: they have become
      all zeros. So the median row, the middle one by SQNR, gets {median-channel-db}. The total hides that.
    notes: A wiped row is an output that no longer depends on the input.
  - spotlight: error
  - expect: {median-channel-db: {max: 0.5}, wiped-channels: {min: 12}}

  - pin
  - show: {knobs: [axis], metrics: [bits-per-value]}
  - say: The cure is a scale for each row, which is axis 0. But scales take room too, 32 bits each. So we count bits a value, meaning the code and its share of a scale.
  - spotlight: ranges
  - ask:
      question: A row has 2,048 codes of 4 bits. With a scale for each row, how many bits a value is that?
      choices: [About 4.02, About 4.5, About 5, About 36]
      answer: 1
      wrong:
        2: That is a scale for every 64 values.
        3: That is a scale for every 32 values.
        4: That is a scale for every value.
  - spotlight: ranges
  - set: {axis: 0}
  - say: A scale for each channel is nearly free. The median row now has {median-channel-db}, and none is wiped.
  - spotlight: error
  - expect: {bits-per-value: 4.015625, median-channel-db: {min: 16}, wiped-channels: 0}

  - set: {data: outliers}
  - pin
  - say: "In this matrix the trouble is inside the rows: rare outliers. Even with a scale for each row, it gets {sqnr-db}, and its worst row {worst-channel-db}."
  - spotlight: ranges
  - expect: {worst-channel-db: {max: 4}}
  - set: {group: 128}
  - show: {knobs: [group]}
  - say: Cut each row into groups of 128 values, each with its own scale. Now an outlier spoils only its own group. That gains {sqnr-gain-db}, at {bits-per-value} a value.
  - spotlight: schemes
  - expect: {sqnr-gain-db: {min: 6}, bits-per-value: 4.25}

  - ask:
      question: Smaller groups fit better still. How many bits a value do 4-bit codes take in groups of 8?
      metric: bits-per-value
      within: 0.05
      wrong:
        4: The codes alone take that. Add their share of a 32-bit scale.
        64: That is a whole group. Divide by its 8 values.
        low: Eight values share a scale of 32 bits.
        high: Eight values share a scale of 32 bits.
  - spotlight: ranges
  - set: {group: 8}
  - pin
  - say: The scales now take as much room as the codes. That doubles the size, and gives {sqnr-db}.
  - spotlight: schemes
  - ask:
      question: For the same size, we could have 7-bit codes in groups of 32. Which is better?
      choices: [4 bits in groups of 8, 7 bits in groups of 32, They are about equal]
      answer: 2
      wrong:
        1: Smaller groups gain a few decibels, but three more bits gain 18.
        3: Their size is equal, but a bit buys far more in a code than in a scale.
  - spotlight: ranges
  - expect: {bits-per-value: 8}
  - set: {bits: 7, group: 32}
  - say: The wider codes give {sqnr-gain-db} more, at the same size. Always count the scales.
  - spotlight: schemes
  - expect: {bits-per-value: 8, sqnr-gain-db: {min: 10}}

  - unpin
  - set: {data: heavy-tailed, bits: 4, group: 32}
  - challenge:
      task: These long-tailed weights take {bits-per-value} a value, and their median row has {median-channel-db}. You may spend 5.25. Share that between codes and scales, to reach 21 dB.
      goal: {median-channel-db: {min: 21}, bits-per-value: {max: 5.25}}
      allow: [group, bits]
      blind: true
      hints:
        - A bit more in the codes gains 6 dB. Groups twice as large lose only about 1.5.
        - With 5-bit codes, a quarter of a bit is left for each value's share of 32.
      solution:
        - set: {bits: 5, group: 128}
  - spotlight: ranges
  - say: How many values share a scale is the granularity. A finer one keeps large values from setting the scale for small ones. Per channel is nearly free, and groups are a trade.
  - spotlight: schemes
