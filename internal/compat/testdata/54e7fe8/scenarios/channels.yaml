version: 1
title: Per channel and per group
description: Why one scale for a whole tensor is too few, and what more scales cost.
settings: {data: uneven-channels, bits: 4, symmetric: true, observer: minmax, view: channels}
steps:
  - say: This weight matrix has 32 rows, one for each output channel, and their ranges differ more than a hundredfold. So far they all share one scale.
  - spotlight: ranges
  - expect: {bits-per-value: {near: 4, within: 0.001}}
  - say: "The whole tensor scores {sqnr-db}. Predict: is that what a typical row gets?"
  - spotlight: ranges
  - expect: {sqnr-db: {min: 8}}
  - say: >-
      No. The median row gets {median-channel-db}, and {wiped-channels} rows have become all zeros. The
      widest rows set the scale, and they also dominate the total, which hides the loss.
  - highlight: error
  - expect: {median-channel-db: {max: 0.5}, wiped-channels: {min: 12}}

  - pin
  - say: "Predict: if each row gets a scale of its own, how much does that add to the four bits a value?"
  - spotlight: ranges
  - set: {axis: 0}
  - say: "Almost nothing: {bits-per-value} bits, since a scale serves 2,048 values. The median row now has {median-channel-db}, and none is wiped out."
  - highlight: schemes
  - expect: {bits-per-value: 4.015625, median-channel-db: {min: 16}, wiped-channels: 0}

  - set: {data: outliers}
  - pin
  - say: "Here the trouble is inside the rows: rare outliers. Scales per channel give {sqnr-db}, and the worst row {worst-channel-db}."
  - highlight: ranges
  - expect: {worst-channel-db: {max: 4}}
  - set: {group: 128}
  - say: Give each group of 128 values in a row its own scale, and an outlier spoils only its own group. That gains {sqnr-gain-db}, at {bits-per-value} bits a value.
  - highlight: schemes
  - expect: {sqnr-gain-db: {min: 6}, bits-per-value: 4.25}

  - say: "Predict: smaller groups are more exact. Why not groups of 8?"
  - spotlight: ranges
  - set: {group: 8}
  - pin
  - say: A float32 scale for every 8 values doubles the size, to {bits-per-value} bits, for {sqnr-db}.
  - highlight: schemes
  - expect: {bits-per-value: 8}
  - set: {bits: 7, group: 32}
  - say: The same {bits-per-value} bits spent on wider codes give {sqnr-gain-db} more. Always count the scales.
  - highlight: schemes
  - expect: {bits-per-value: 8, sqnr-gain-db: {min: 10}}

  - unpin
  - set: {data: heavy-tailed, bits: 4, group: none}
  - challenge:
      task: Get the median row to 16 dB, with no more than 4.5 bits a value.
      goal: {median-channel-db: {min: 16}, bits-per-value: {max: 4.5}}
      allow: [group, axis, bits]
      hints:
        - A scale has 32 bits, and you have half a bit a value to spend on scales.
        - Try groups of 64.
      solution:
        - set: {group: 64}
  - say: More scales keep large values from setting the step for small ones. Per channel is nearly free, and groups are a trade.
