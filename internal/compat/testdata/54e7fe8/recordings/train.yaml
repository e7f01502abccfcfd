version: 1
title: train
settings: {view: train, bits: 4}
steps:
  - set: {bits: 3}
  - train: 10
  - pin
  - expect: {train-steps: 10, qat-accuracy: {near: 95.8%, within: 4%}, model-bytes: 2870}
  - set: {bits: 2}
  - set: {layer-1-bits: 4}
  - train: 10
  - expect: {train-steps: 10, qat-accuracy: {near: 92.2%, within: 4%}, model-bytes: 3085}
