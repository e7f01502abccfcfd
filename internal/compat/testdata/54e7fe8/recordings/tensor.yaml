version: 1
title: tensor
settings: {size: 4096, bits: 4}
steps:
  - set: {bits: 6}
  - pin
  - expect: {batch: 0, sqnr-db: {near: 28.79, within: 0.01}}
  - set: {bits: 5}
  - stream: 2
  - view: observe
  - set: {race: 'minmax,percentile'}
  - outlier: 50
  - shift
  - stream: 3
  - unpin
  - set: {race: none}
  - view: inspect
  - find: worst
  - assign: 0.25
  - set: {axis: 0}
  - view: channels
  - pin
  - expect: {batch: 7, sqnr-db: {near: 33.39, within: 0.01}}
  - set: {format: nf4}
  - expect: {batch: 7, sqnr-db: {near: 21.81, within: 0.01}}
