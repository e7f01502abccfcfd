version: 1
title: Moving averages, drift, and when to freeze
description: How fast an observer should follow the data.
terms: [moving average, averaging constant, half-life, drift, freeze]
settings: {data: gaussian, size: 16384, bits: 6, view: observe}
show: {knobs: [averaging, observer], metrics: [sqnr-db, clipped]}
steps:
  - stream: 20
  - say: >-
      For training, PyTorch's usual observer is a moving average. Each batch pulls the range toward its own extremes,
      by a share of the way. That share is the averaging constant, here {averaging}.
  - spotlight: range
  - pin
  - ask:
      question: The top of the range is {max}. Where is it after one batch that holds the value 40?
      metric: max
      within: 0.15
      wrong:
        40: That is what minmax would do.
        low: It moves up, by a hundredth of the distance to 40.
        high: It moves only a hundredth of the distance to 40.
  - spotlight: range
  - expect: {sqnr-db: {near: 28.8, within: 0.3}}
  - outlier: 40
  - say: The range has hardly moved, to {max}. So the outlier is clipped, and that one large error pulls this batch down to {sqnr-db}.
  - spotlight: range
  - expect: {max: {max: 5.4}, data-max: 40, sqnr-db: {near: 11.5, within: 0.3}, clipping-share: {min: 95%}}
  - stream: 1
  - say: But the next batch is nearly back, at {sqnr-db}. The outlier spoiled its own batch, and left the grid almost as it was.
  - spotlight: range
  - expect: {sqnr-gain-db: {min: -0.6, max: 0}}

  - unpin
  - outlier: 40
  - reset-observer
  - say: The very first batch is different. With nothing to average, it sets the range outright. We have started the observer again on a batch with that outlier, and the top is {max}.
  - spotlight: range
  - expect: {max: 40}
  - ask:
      question: Ordinary batches reach about 4. How many will it take for the top to come half way back, from 40 to 22?
      choices: [About 7, About 50, About 70, About 700]
      answer: 3
      wrong:
        1: Each batch closes only 1 % of the gap, so seven close under 7 %.
        2: That would hold for equal steps, but they shrink with the gap.
        4: By then only a thousandth of the gap is left.
  - spotlight: range
  - stream: 69
  - say: After 69 batches the top is {max}. That time is the half-life, and it is about 0.7 over the averaging constant.
    notes: 0.99 to the power of 69 is one half, and 0.7 is the natural logarithm of 2.
  - spotlight: range
  - expect: {half-life: {near: 68.97, within: 0.01}, max: {near: 22, within: 0.3}}

  - set: {data: drifting}
  - stream: 60
  - say: >-
      In training there is drift: the data changes slowly, as the layers before it learn. This average lags behind. The batch
      reaches {data-max} and the range only {max}, so {clipped} is clipped.
  - spotlight: range
  - expect: {clipped: {min: 2%}}
  - ask:
      question: Which averaging constant has a half-life of about 3.5 batches?
      answer: 0.2
      within: 0.03
      wrong:
        low: That is slower. Divide 0.7 by the half-life.
        high: That is faster. Divide 0.7 by the half-life.
  - spotlight: range
  - set: {averaging: 0.2}
  - stream: 30
  - say: At {averaging} the range keeps up, and clips {clipped}. The price is that an outlier would now pull it 20 times as far.
  - spotlight: range
  - expect: {half-life: {min: 3, max: 3.5}, clipped: {max: 0.1%}}

  - show: {knobs: [observe]}
  - say: A deployed model often has fixed scales. So near the end of training we freeze the observers, by turning observe off. From then on, each keeps its range.
  - spotlight: range
  - ask:
      question: We freeze now, while the data still drifts. What happens over the next 80 batches?
      choices: [Much data gets clipped, The range follows more slowly, The range widens to fit]
      answer: 1
      wrong:
        2: That is a smaller averaging constant. A frozen range does not move at all.
        3: That is minmax. A frozen range does not move at all.
  - spotlight: range
  - set: {observe: false}
  - stream: 80
  - say: The data has walked out of the grid, and {clipped} of it is clipped. Freeze only after the data has settled.
  - spotlight: range
  - expect: {clipped: {min: 10%}}

  - set: {data: gaussian, observe: true, averaging: 0.01}
  - stream: 10
  - challenge:
      task: >-
        When you submit, the data jumps up by 5. Twenty batches later comes an outlier of -60, and then the observer
        is frozen. Choose an averaging constant that follows the jump, but not the outlier.
      goal: {clipped: {max: 0.5%}, sqnr-db: {min: 37}}
      allow: [averaging]
      blind: true
      then: [shift: 5, stream: 20, outlier: -60, set: {observe: false}, stream: 1]
      hints:
        - Too slow, and the top lags and clips. Too fast, and the outlier widens the grid.
        - Fit about three half-lives into the 20 batches.
      solution:
        - set: {averaging: 0.1}
  - spotlight: range
  - say: Make the half-life short enough to follow the drift, and long enough to ignore one odd batch. Freeze when the data has settled.
  - spotlight: range
