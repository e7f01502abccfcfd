version: 1
title: Every metric
description: The bounds are wide; the recorded result holds the values.
settings: {data: laplace, size: 4096, bits: 4, race: all, scale: 0.4, zero-point: 7}
steps:
  - pin
  - do: [stream 2, bits 3, index 9]
  - expect:
      sqnr-db: {max: 1e30}
      mse: {max: 1e30}
      clipped: {max: 100%}
      flushed: {max: 100%}
      codes-used: {max: 1e30}
      levels: {max: 1e30}
      bits-per-value: {max: 1e30}
      rounding-mse: {max: 1e30}
      clipping-mse: {max: 1e30}
      clipping-share: {max: 100%}
      non-finite: {max: 1e30}
      scale: {max: 1e30}
      zero-point: {max: 1e30}
      qmin: {max: 1e30}
      qmax: {max: 1e30}
      min: {max: 1e30}
      max: {max: 1e30}
      data-min: {max: 1e30}
      data-max: {max: 1e30}
      batch: {max: 1e30}
      sqnr-gain-db: {max: 1e30}
      grid-min: {max: 1e30}
      grid-max: {max: 1e30}
      best-scale: {max: 1e30}
      half-life: {max: 1e30}
      loss: {max: 1e30}
      grad-input: {max: 1e30}
      grad-scale: {max: 1e30}
      grad-zero-point: {max: 1e30}
      factor: {max: 1e30}
      steps: {max: 1e30}
      latent-zero-point: {max: 1e30}
      flips: {max: 1e30}
      upper-share: {max: 100%}
      x: {max: 1e30}
      code: {max: 1e30}
      y: {max: 1e30}
      error: {max: 1e30}
      slope-input: {max: 1e30}
      slope-scale: {max: 1e30}
      slope-zero-point: {max: 1e30}
      code-dividing: {max: 1e30}
      code-adding-first: {max: 1e30}
      median-channel-db: {max: 1e30}
      worst-channel-db: {max: 1e30}
      wiped-channels: {max: 1e30}
      race-db.moving-average: {max: 1e30}
      held-out-db.moving-average: {max: 1e30}
  - set: {race: none, observe: true, data: toy-model, view: model}
  - expect:
      tensors: {max: 1e30}
      worst-median-db: {max: 1e30}
      worst-sqnr-db: {max: 1e30}
      wiped-rows: {max: 1e30}
      model-bits: {max: 1e30}
      model-size: {max: 100%}
      tensor-sqnr-db: {max: 1e30}
      tensor-median-db: {max: 1e30}
      tensor-flushed: {max: 100%}
      tensor-wiped-rows: {max: 1e30}
      tensor-bits: {max: 1e30}
      outlier-ratio: {max: 1e30}
      best-trade-db: {max: 1e30}
  - set: {data: gaussian, view: train}
  - expect:
      float-accuracy: {max: 100%}
      ptq-accuracy: {max: 100%}
      qat-accuracy: {max: 100%}
      ptq-drop: {max: 100%}
      qat-drop: {max: 100%}
      qat-loss: {max: 1e30}
      train-steps: {max: 1e30}
      oscillating: {max: 100%}
      weights-zeroed: {max: 100%}
      scale-change: {max: 100%}
      became-wrong: {max: 1e30}
      model-bytes: {max: 1e30}
      compression: {max: 1e30}
      layer-1-accuracy: {max: 100%}
      layer-2-accuracy: {max: 100%}
      layer-3-accuracy: {max: 100%}
