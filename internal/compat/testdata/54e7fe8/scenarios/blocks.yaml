version: 1
title: Block formats
description: How q4_0, nf4, mxfp4 and nvfp4 spend four bits and a little more.
settings: {data: heavy-tailed, bits: 4, symmetric: true, observer: minmax}
steps:
  - say: These weights have long tails. With one 4-bit grid for all, the largest sets the step, and {flushed} of the values round to zero.
  - highlight: output
  - expect: {flushed: {min: 70%}, sqnr-db: {max: 6}}
  - pin
  - say: "GGUF's q4_0 gives each block of 32 values a 16-bit scale. Predict: how many bits does a value take then?"
  - set: {format: q4_0}
  - say: Four and 16/32, or {bits-per-value}. A large value now spoils only its own block, and that half bit gains {sqnr-gain-db}.
  - highlight: output
  - expect: {bits-per-value: 4.5, sqnr-gain-db: {min: 10}}

  - unpin
  - set: {data: "[1.1, -4, 0.2, 2.9]", view: inspect}
  - say: Here is one small block. Its peak, -4, takes the lowest level, -8, so the scale is {scale} and 1.1 becomes {y}. No observer is needed.
  - highlight: formula
  - expect: {scale: 0.5, code: 10, y: 1}
  - say: "mxfp4 has the levels 0, 0.5, 1, 1.5, 2, 3, 4 and 6, and its scale is a power of two. Predict: what becomes of a peak of 7.5?"
  - set: {data: "[7.5, -4, 0.2, 2.9]", format: mxfp4}
  - say: The scale is {scale}, so the peak is clipped to {y}. Such a scale takes only 8 bits, but it can fit a block badly.
  - highlight: formula
  - expect: {scale: 1, y: 6, clipped: 25%}

  - set: {data: gaussian, format: int, group: 64, view: quantize}
  - pin
  - say: Even steps, with a float32 scale for every 64 values, give {sqnr-db} on a bell curve. QLoRA's nf4 has the same blocks and the same size.
  - highlight: transfer
  - expect: {bits-per-value: 4.5, sqnr-db: {min: 19.3, max: 20.5}}
  - set: {format: nf4}
  - say: But its levels crowd towards zero, where a bell curve has most of its values. That gains {sqnr-gain-db} for nothing.
  - highlight: transfer
  - expect: {bits-per-value: 4.5, sqnr-gain-db: {min: 0.4, max: 1.5}}
  - set: {data: uniform, format: int}
  - pin
  - say: "Predict: does nf4 also win on data that is spread evenly?"
  - highlight: input
  - set: {format: nf4}
  - say: No, the change is {sqnr-gain-db}, since its outer steps are over twice as wide as even ones. A format is a bet on the shape of the data.
  - highlight: error
  - expect: {sqnr-gain-db: {near: -2.9, within: 0.5}}

  - unpin
  - set: {data: heavy-tailed, format: int, group: none}
  - challenge:
      task: Back to the long tails, at {sqnr-db}. Find a format that reaches 20 dB with under 4.6 bits a value.
      goal: {sqnr-db: {min: 20}, bits-per-value: {max: 4.6}}
      allow: [format]
      hints:
        - Long tails want small blocks, and small blocks want cheap scales.
        - nvfp4 has blocks of 16, each with an 8-bit float for a scale.
      solution:
        - set: {format: nvfp4}
  - say: nvfp4 wins here with blocks of 16 and 8-bit scales. A block format is three choices, of the levels, the block's size and the scale's type. Compare them at equal bits a value.
