version: 1
title: Outliers and robust observers
description: How one value ruins a grid, and which observers resist it.
settings: {data: gaussian, bits: 4, observer: minmax, view: observe}
steps:
  - stream: 8
  - say: An observer watches batches go by and picks the range for the grid. This one, minmax, keeps the extremes of all that it has seen. We have {sqnr-db}.
  - highlight: range
  - expect: {sqnr-db: {min: 13}, clipped: 0}
  - pin
  - say: "Predict: the next batch is as ordinary as this one, except that one of its 65,536 values is 100. How much harm can one value do?"
  - outlier: 100
  - stream: 8
  - say: The outlier is eight batches gone, and the range still reaches {max}. minmax never forgets.
  - spotlight: range
  - expect: {max: 100, data-max: {max: 6}}
  - view: quantize
  - say: The step is now {scale}, so {flushed} of the values round to zero. The SQNR is {sqnr-db}, and nothing is clipped. A tensor can be lost with no clipping at all.
  - highlight: output
  - expect: {flushed: {min: 99%}, sqnr-db: {max: 0.5}, clipped: 0}

  - unpin
  - set: {view: observe, race: "minmax,percentile,mse"}
  - reset-observer
  - stream: 3
  - say: >-
      Let three observers race on one stream. percentile ignores the outermost 0.01 % of the values, and
      mse seeks the least squared error. Each is scored on the current batch and on a clean one, held out.
  - highlight: race
  - say: "Predict: an outlier of 1000 arrives. Which observer scores best on that batch?"
  - highlight: race
  - outlier: 1000
  - say: minmax beats percentile there, {race-db.minmax} to {race-db.percentile}. One squared outlier outweighs all the other values together, so mse covers it too.
  - highlight: race
  - expect: {race-db.minmax: {min: 11}, race-db.mse: {min: 11}, race-db.percentile: {max: 1}}
  - say: >-
      On a clean batch it is the other way round: percentile keeps {held-out-db.percentile} and minmax
      has {held-out-db.minmax}. Judge an observer on data that it has not seen.
  - highlight: race
  - expect: {held-out-db.percentile: {min: 15}, held-out-db.minmax: {max: 0.1}}

  - set: {view: quantize, race: none, data: outliers, observer: percentile, log-counts: true}
  - challenge:
      task: Here one value in 4,096 is an outlier, too many for the default. Flush under 25 % of the values to zero, and clip under 0.5 %.
      goal: {flushed: {max: 25%}, clipped: {max: 0.5%}}
      allow: [percentile]
      hints:
        - The outliers are about 0.025 % of the values, and 99.99 leaves out only 0.01 %.
        - Try 99.9.
      solution:
        - set: {percentile: 99.9}
  - say: A robust observer gives up the outliers to save the rest. That is right if they are noise, and wrong if the next layer needs them.
