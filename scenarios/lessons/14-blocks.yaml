version: 1
title: Block formats
description: How q4_0, nf4, mxfp4 and nvfp4 spend four bits and a little more.
terms: [block format, GGUF, q4_0, FP4, mxfp4, nf4, QLoRA, nvfp4]
settings: {data: heavy-tailed, bits: 4, symmetric: true, observer: minmax}
show: {knobs: [data, format], metrics: [sqnr-db, flushed, bits-per-value]}
steps:
  - say: These weights have long tails. With one 4-bit grid for all, the largest sets the scale, and {flushed} of the values round to zero.
  - highlight: output
  - expect: {flushed: {min: 70%}, sqnr-db: {max: 6}}
  - say: >-
      A block format cuts the tensor into short blocks, each with a scale of its own. One is q4_0, from GGUF,
      the file format of llama.cpp. It stores 32 codes of four bits, and a 16-bit scale.
  - highlight: output
  - ask:
      question: With 32 four-bit codes and a 16-bit scale in a block, how many bits a value is that?
      metric: bits-per-value
      within: 0.01
      wrong:
        4: The scale takes room too.
        20: The 32 values share one scale.
        low: Each value pays for its code, and for 1/32 of the scale.
        high: Each value pays for its code, and for 1/32 of the scale.
  - highlight: output
  - pin
  - set: {format: q4_0}
  - say: A large value now spoils only its own block. That half bit gains {sqnr-gain-db}, where a whole bit for the codes gains about 6 at best.
  - highlight: output
  - expect: {bits-per-value: 4.5, sqnr-gain-db: {min: 10}}

  - unpin
  - set: {data: "[1.1, -4, 0.2, 2.9, 0.6, -1.3, 0.8, -0.4, 1.7, -2.1, 0.3, 0.6, -1.3, 0.8, -0.4, 1.7, -2.1, 0.3, 0.6, -1.3, 0.8, -0.4, 1.7, -2.1, 0.3, 0.6, -1.3, 0.8, -0.4, 1.7, -2.1, 0.3]", view: inspect}
  - say: Here is one block. Its peak, -4, takes the lowest level, -8. So the scale is {scale}, and 1.1 becomes {y}. No observer is needed.
  - spotlight: formula
  - expect: {scale: 0.5, code: 10, y: 1}
  - set: {format: mxfp4, index: 3}
  - say: >-
      FP4, or e2m1, is a 4-bit float, with the levels 0, 0.5, 1, 1.5, 2, 3, 4 and 6, of either sign. In mxfp4, each 32 values
      share a power of two as their scale. For any peak from 4 to just under 8, that is {scale}.
  - spotlight: formula
  - expect: {scale: 1, y: 3}
  - ask:
      question: What does mxfp4 make of a peak of 7.5?
      metric: y
      within: 0.01
      wrong:
        7.5: A power of two cannot be fitted to the peak.
        8: That needs a scale of 2, which starts at a peak of 8.
        low: The scale is 1, and the top level is 6.
        high: The scale is 1, and the top level is 6.
  - spotlight: formula
  - set: {data: "[7.5, -4, 0.2, 2.9, 0.6, -1.3, 0.8, -0.4, 1.7, -2.1, 0.3, 0.6, -1.3, 0.8, -0.4, 1.7, -2.1, 0.3, 0.6, -1.3, 0.8, -0.4, 1.7, -2.1, 0.3, 0.6, -1.3, 0.8, -0.4, 1.7, -2.1, 0.3]", index: 0}
  - say: The peak is clipped. Such a scale takes only 8 bits, but it can fit a block badly.
  - spotlight: formula
  - expect: {scale: 1, y: 6, clipped: 3.125%}

  - set: {data: gaussian, format: int, group: 64, view: quantize, zoom: 1.5}
  - show: {knobs: [group]}
  - pin
  - say: Now a bell curve. Even steps, with a float32 scale for every 64 values, give {sqnr-db}.
  - spotlight: transfer
  - expect: {bits-per-value: 4.5, sqnr-db: {min: 19.3, max: 20.5}}
  - set: {format: nf4}
  - say: The format nf4, from the fine-tuning method QLoRA, has the same blocks and the same size. But its levels crowd near zero, as a bell curve's values do. That gains {sqnr-gain-db}.
    notes: The gain is over blocks of 64; q4_0 does as well here, with blocks of 32.
  - spotlight: transfer
  - expect: {bits-per-value: 4.5, sqnr-gain-db: {min: 0.4, max: 1.5}}

  - unpin
  - set: {data: uniform, format: int, zoom: 1}
  - ask:
      question: On data that is spread evenly, even steps give {sqnr-db}. How will nf4 do?
      choices: [Better, The same, Worse]
      answer: 3
      why: Its outer steps are about twice as wide as even ones.
      wrong:
        1: Its fine steps are near zero, where this data has no more values than elsewhere.
        2: The bits are the same, but the levels are in other places.
  - spotlight: input
  - pin
  - set: {format: nf4}
  - say: The change is {sqnr-gain-db}. A format is a bet on the shape of the data.
  - spotlight: transfer
  - expect: {sqnr-gain-db: {near: -2.9, within: 0.5}}

  - unpin
  - set: {data: heavy-tailed, format: q4_0, group: none, zoom: 8}
  - say: Back to the long tails, where q4_0 has {sqnr-db}. The last format is nvfp4. It has FP4's levels, in blocks of only 16, each with an 8-bit float as its scale.
  - spotlight: transfer
  - ask:
      question: Both take 4.5 bits a value. Which wins on long tails?
      choices: [nvfp4, q4_0, Neither]
      answer: 1
      why: A large value spoils half as many others.
      wrong:
        2: Its scale is more exact, but one large value coarsens 31 others.
        3: The same bits can be spent well or badly.
  - spotlight: transfer
  - pin
  - set: {format: nvfp4}
  - say: It gains {sqnr-gain-db}. Its levels also crowd near zero, where most of a block lies when one value is large.
  - spotlight: transfer
  - expect: {sqnr-gain-db: {min: 1.5}, bits-per-value: {near: 4.5, within: 0.01}}

  - unpin
  - set: {data: bimodal, zoom: 1}
  - challenge:
      task: This data has two peaks, no long tails, and little near zero. Choose a format for it. You see the result once you submit.
      goal: {sqnr-db: {min: 24}, bits-per-value: {max: 4.6}}
      allow: [format]
      blind: true
      then: [stream: 1]
      hints:
        - Levels that crowd near zero are wasted here, and 8-bit formats are too large.
        - Which 4-bit format has even steps and short blocks?
      solution:
        - set: {format: q4_0}
  - spotlight: input
  - say: "A block format is three choices: the levels, the block's size and the scale's type. None wins everywhere, so compare them on your data, at equal bits a value."
  - spotlight: transfer
