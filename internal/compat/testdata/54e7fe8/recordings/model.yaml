version: 1
title: model
settings: {data: toy-model}
steps:
  - set: {symmetric: true}
  - set: {bits: 4}
  - set: {filter: attn}
  - set: {sort: size}
  - set: {tensor: attn.qkv.weight}
  - set: {format: int, axis: 0, group: none, bits: 4, reduce-range: false, observe: true}
  - open: attn.qkv.weight
  - pin
  - expect: {batch: 0, sqnr-db: {near: 18.57, within: 0.01}}
  - set: {bits: 3}
  - view: model
  - expect: {batch: 0, sqnr-db: {near: 11.95, within: 0.01}}
