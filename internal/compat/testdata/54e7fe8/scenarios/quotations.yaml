version: 1
title: Quoted settings keep their digits
settings: {size: 4096, bits: 4, learning-rate: 0.00123456, zero-point-rate: 7.654321, grad-factor: 0.000000123456}
steps:
  - say: "{learning-rate} {zero-point-rate} {grad-factor}"
  - set: {averaging: 0.0123456, percentile: 99.98765, weight-target: 0.123456, weight-rate: 0.0123456, train-rate: 0.00123456}
  - say: "{averaging} {percentile} {weight-target} {weight-rate} {train-rate}"
  - set: {zoom: 1.234567, center: -0.1234567, speed: 12.34567, value: 0.1234567}
  - say: "{zoom} {center} {speed} {value}"
  - say: "{data} {size} {seed} {slices} {bits} {symmetric} {signed} {reduce-range} {float-zero-point} {axis} {group} {format}"
  - say: "{preset} {observer} {observe} {fake-quant} {race} {gradient} {optimizer} {reduction} {layer-1-bits} {activations}"
  - say: "{view} {log-counts} {overlay} {index} {channel} {tensor} {filter} {sort} {reverse} {judge} {survey}"
