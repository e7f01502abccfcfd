version: 1
title: Reading a checkpoint
description: Which tensor breaks at four bits, why, and what mends it cheaply.
terms: [median row, wiped, RMS, shoot-out]
settings: {data: toy-model, bits: 4, symmetric: true, observer: minmax, view: model, sort: sqnr}
show: {knobs: [bits, sort], metrics: [worst-sqnr-db, model-size]}
steps:
  - say: This checkpoint is made up. Its {tensors} tensors mimic the faults of trained ones. Each gets one 4-bit grid, so the size falls to an eighth.
  - spotlight: tensors
  - expect: {tensors: 9, model-size: {near: 12.5%, within: 0.05%}}
  - say: >-
      Each row of a weight matrix makes one output. Rank the rows by SQNR, and the middle one is the median row.
      A row is wiped if all of it rounds to zero. The table has both.
  - spotlight: tensors
  - ask:
      question: Which of these tensors should worry you most?
      choices: [mlp.up.weight, attn.out.weight, mlp.down.weight]
      answer: 3
      why: 63 of its 64 rows are wiped.
      wrong:
        1: It has the lowest SQNR, but every row still carries some signal.
        2: Its median row is as good as the whole, and no row is wiped.
  - spotlight: tensors
  - expect: {worst-sqnr-db: {max: 7}, tensor-sqnr-db: {max: 7}, tensor-wiped-rows: 0}

  - set: {sort: median}
  - show: {metrics: [worst-median-db, wiped-rows]}
  - say: Ranked by the median row, mlp.down.weight comes first. Its peak is {outlier-ratio} times its RMS, the root mean square of its values.
  - highlight: tensor
  - expect: {tensor-median-db: 0, tensor-wiped-rows: 63, outlier-ratio: {near: 124, within: 1}}
  - ask:
      question: Nearly all of it is lost. How can it still score {tensor-sqnr-db}?
      choices: [The peak holds most of the signal, The errors cancel out, Zeros do not count as errors]
      answer: 1
      why: Keeping that one weight earns the score.
      wrong:
        2: They are squared before they are added, so they cannot.
        3: A weight that rounds to zero counts in full, but these are small.
    notes: The peak's square is 124² mean squares, of 16,384 in all. That is 94 % of the signal.
  - highlight: tensor
  - expect: {tensor-sqnr-db: {near: 11.8, within: 0.2}}

  - open
  - set: {log-counts: true}
  - say: Here it is in the lab, where enter takes you from the table. The outlier sets a scale of {scale}, and {flushed} of the weights are under half of that.
  - highlight: input
  - expect: {scale: {near: 2.0833, within: 0.001}, flushed: {min: 99.99%}}

  - ask:
      question: Which will mend the median row?
      choices: [Twice the bits, A scale for each row, Either of them]
      answer: 2
      why: The outlier then spoils only its own row.
      wrong:
        1: Its steps are 17 times finer, but the peak is 124 times the RMS.
        3: Twice the bits make steps 17 times finer, but the peak is 124 times the RMS.
  - highlight: input
  - set: {view: model, judge: median}
  - use: int8
  - show: {metrics: [model-bits]}
  - say: Eight bits leave the median row of mlp.down.weight at {tensor-median-db}. The scale is still about four times a typical weight.
  - spotlight: tensors
  - expect: {tensor-median-db: {max: 2}}
  - use: int4/channel
  - show: {knobs: [format, axis, group]}
  - say: >-
      Four bits with a scale for each row give {tensor-median-db}. This list is the shoot-out, which tries every choice on one
      tensor; g32 means groups of 32. A ◆ marks those that nothing as small can beat.
  - spotlight: choices
  - expect: {tensor-median-db: {min: 17.5, max: 19.5}, tensor-bits: 4.125, wiped-rows: 0}

  - set: {tensor: auto}
  - challenge:
      task: The worst median row is now another tensor's, which has long tails. Go through the shoot-out with the curly bracket keys, and find one choice that suits the whole model.
      goal: {worst-median-db: {min: 19}, model-bits: {max: 4.6}}
      allow: [use, open, bits, format, axis, group]
      hints:
        - Long tails want short blocks with cheap scales. Try the choices at 4.5 bits.
        - The best for this tensor may fail another. After each try, w selects the worst.
      solution:
        - use: nf4
  - spotlight: choices
  - expect: {tensors: 9}
  - set: {roles: weight}
  - show: {knobs: [roles]}
  - say: In practice the bias and the norm stay in float, since they are tiny. The knob roles leaves them out, and {tensors} tensors remain.
  - spotlight: tensors
  - expect: {tensors: 7}
  - say: The weights' SQNR shows where to look, but it is only a stand-in. The model's own task has the last word.
  - spotlight: tensors
