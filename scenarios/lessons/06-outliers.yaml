version: 1
title: Outliers and robust observers
description: How one value ruins a grid, and which observers resist it.
terms: [observer, calibration, minmax, outlier, flushed, percentile, held-out]
settings: {data: gaussian, bits: 4, observer: minmax, view: observe}
show: {knobs: [observer, bits], metrics: [sqnr-db, clipped]}
steps:
  - stream: 8
  - say: >-
      Activations change with every batch, so their grid is fitted to samples. That is calibration: an observer
      watches the batches go by, and picks the range that the grid will cover.
  - spotlight: range
  - say: This observer is minmax. It keeps the least and the greatest value that it has ever seen, so far {min} and {max}. That gives {sqnr-db}.
  - spotlight: range
  - expect: {sqnr-db: {min: 13}, clipped: 0}
  - say: Next comes an outlier, a value far larger than the rest. One of the next batch's 65,536 values will be 100. Eight ordinary batches follow it.
  - spotlight: range
  - pin
  - ask:
      question: The SQNR is {sqnr-db}. What will it be on the last of those eight ordinary batches?
      choices: [About the same, About 6 dB less, About 0 dB]
      answer: 3
      wrong:
        1: The outlier will be gone from the data, but not from the range.
        2: That is a range twice as wide. This one grows over ten times.
  - spotlight: range
  - outlier: 100
  - stream: 8
  - say: The outlier is eight batches gone, and the range still reaches {max}. minmax never forgets.
  - spotlight: range
  - expect: {max: 100, data-max: {max: 6}, sqnr-db: {max: 0.5}}
  - view: quantize
  - show: {metrics: [flushed]}
  - say: The scale is now {scale}, so {flushed} of the values are flushed, which means rounded to zero. A tensor can be lost with no clipping at all.
    notes: 0 dB means that the error is as large as the data. Writing zeros scores the same.
  - highlight: output
  - expect: {flushed: {min: 99%}, clipped: 0}

  - unpin
  - set: {view: observe, race: "minmax,percentile,mse"}
  - reset-observer
  - stream: 3
  - say: >-
      Start again, and let three observers race. percentile leaves the outermost 0.01 % of the values out of its
      range. mse looks for the floor of the valley: the range with the least squared error.
  - spotlight: race
  - say: Each is scored twice, by SQNR. One score is for the batch that it has just seen. The other is for a held-out batch, an ordinary one that it never sees.
  - spotlight: race
  - ask:
      question: A batch arrives with an outlier of 1000. Which observer scores worst on that batch?
      choices: [minmax, percentile, mse]
      answer: 2
      wrong:
        1: It loses the small values, but their squares add up to far less than 1000².
        3: It seeks the least error on what it has seen, and that includes the outlier.
  - spotlight: race
  - outlier: 1000
  - say: percentile clips the outlier, and gets {race-db.percentile}. That one squared error outweighs all the other values together. So mse covers the outlier, as minmax does.
    notes: The range of mse ends past 1000. Any range that puts a level on the outlier scores about the same.
  - spotlight: race
  - expect: {race-db.minmax: {min: 11}, race-db.mse: {min: 11}, race-db.percentile: {max: 1}}
  - say: >-
      On the held-out batch it is the other way round: percentile keeps {held-out-db.percentile}, and minmax
      has {held-out-db.minmax}. Judge an observer on data that it has not seen.
  - spotlight: race
  - expect: {held-out-db.percentile: {min: 15}, held-out-db.minmax: {max: 0.1}}

  - set: {view: quantize, race: none, data: outliers, observer: percentile, log-counts: true}
  - challenge:
      task: >-
        Here one value in 4,096 is an outlier. A percentile of {percentile} keeps too many of them in the range. Work out one
        that leaves them all out, and little else. It is tried on new batches.
      goal: {flushed: {max: 25%}, clipped: {max: 0.2%}}
      allow: [percentile]
      blind: true
      then: [stream: 3]
      hints:
        - One in 4,096 is about 0.025 %, and 99.99 leaves out only 0.01 %.
        - Leave out a few times 0.025 %, but less than the 0.2 % that you may clip.
      solution:
        - set: {percentile: 99.9}
  - spotlight: input
  - say: A robust observer gives up the outliers to save the rest. That is right if they are noise, and wrong if the next layer needs them.
