version: 1
title: moment
settings: {size: 4096, bits: 4}
steps:
  - do:
      - {bits: 6}
      - pin
      - {bits: 5}
      - stream 2
      - {view: observe}
      - {race: 'minmax,percentile'}
      - outlier 50
      - shift
      - stream 3
      - unpin
      - {race: none}
      - {view: inspect}
      - find worst
      - assign 0.25
      - {axis: 0}
      - {view: channels}
      - pin
      - {format: nf4}
