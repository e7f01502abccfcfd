version: 1
title: A tour of quantscope
description: Three minutes that run by themselves.
settings: {data: gaussian, bits: 8, symmetric: true, observer: minmax}
steps:
  - say: This is quantscope, an oscilloscope for neural-network quantization. The input is a tensor, and the output is what {bits} bits make of it.
  - highlight: input
  - sweep: {setting: bits, to: 4, seconds: 4}
  - say: At four bits there are {levels} levels left, and the signal is {sqnr-db} above the error.
  - highlight: output
  - expect: {levels: 16}
  - pin
  - sweep: {setting: scale, to: 0.12, seconds: 4}
  - say: Every knob is live. A smaller scale rounds more finely, but now {clipped} of the values lie beyond the levels, and are clipped.
  - highlight: input
  - expect: {clipped: {min: 30%}}
  - sweep: {setting: scale, to: 0.34, seconds: 3}
  - say: Between rounding and clipping lies a valley. Its floor is {sqnr-gain-db} better than covering every value.
  - highlight: error
  - expect: {sqnr-gain-db: {min: 2.5}}

  - unpin
  - set: {view: observe, data: drifting, symmetric: false, observe: true, observer: moving-average, averaging: 0.1}
  - stream: 120
  - say: In training, an observer picks the range as batches stream by. This moving average follows the drifting data.
  - spotlight: range
  - expect: {clipped: {max: 0.1%}, sqnr-db: {min: 15}}
  - set: {data: gaussian, race: all}
  - stream: 5
  - outlier: 1000
  - say: Observers can race. After one huge value, minmax has {held-out-db.minmax} left for ordinary data, while percentile keeps {held-out-db.percentile}.
  - highlight: race
  - expect: {held-out-db.minmax: {max: 0.1}, held-out-db.percentile: {min: 15}}

  - set: {race: none, view: gradients, data: laplace, symmetric: true, scale: 1.5}
  - say: Gradients pass through the rounding as if it were not there, so the scale can be learned.
  - spotlight: loss
  - learn: 120
  - say: In {steps} steps, Adam has walked it down the loss curve to {scale}.
  - spotlight: loss
  - expect: {sqnr-db: {min: 15.5}}
  - say: Weights have a harder time. One whose best value lies between two levels never settles, and flips {flips} times in 100 steps.
  - spotlight: weight
  - expect: {flips: {near: 40, within: 2}}

  - set: {view: inspect, bits: 8, scale: 0.1, value: 1.55}
  - say: Any value can be followed through PyTorch's formula. This one gets code {code}, where dividing by the scale would give {code-dividing}.
  - highlight: formula
  - expect: {code: 16, code-dividing: 15}

  - set: {view: channels, value: none, data: uneven-channels, bits: 4, observe: true, observer: minmax}
  - say: A matrix's rows, or channels, can differ greatly in size. With one scale for all, {wiped-channels} of these 32 become all zeros.
  - highlight: error
  - expect: {wiped-channels: {min: 12}}
  - set: {axis: 0}
  - say: With a scale for each, the median channel has {median-channel-db}, at {bits-per-value} bits a value.
  - highlight: schemes
  - expect: {median-channel-db: {min: 16}, wiped-channels: 0}

  - set: {view: quantize, data: gaussian, axis: none, format: nf4, zoom: 1.5}
  - say: Block formats give each few dozen values a scale. This one, nf4, puts its levels where a bell curve has its values, for {sqnr-db} at {bits-per-value} bits.
  - highlight: transfer
  - expect: {bits-per-value: 4.5, sqnr-db: {min: 20}}

  - set: {view: model, data: toy-model, zoom: 1, format: int, sort: median, tensor: mlp.down.weight}
  - say: Open a whole checkpoint, and its tensors are ranked, the worst first. At four bits, {tensor-wiped-rows} rows of this one become all zeros.
  - highlight: tensors
  - expect: {tensor-wiped-rows: 63}
  - use: int4/channel
  - say: A shoot-out tries every cure, and shows what each costs. A scale for each row brings the median row back to {tensor-median-db}.
  - highlight: shootout
  - expect: {tensor-median-db: {min: 17.5}, wiped-rows: 0}

  - set: {view: train, data: gaussian, tensor: auto, axis: none, bits: 2, gradient: learnable}
  - say: Now a real network. It reads {float-accuracy} of these handwritten digits, but rounded to two bits only {ptq-accuracy}.
  - highlight: mistakes
  - expect: {float-accuracy: {min: 96%}, ptq-accuracy: {max: 55%}}
  - train: 200
  - say: Training on, with the rounding in the loop and the scales learned, brings it back to {qat-accuracy}.
  - highlight: accuracy
  - expect: {qat-accuracy: {min: 90%}}

  - set: {view: language, bits: 4, sensitivity: false}
  - say: Last, a small language model beside its 4-bit copy. They agree on only {top1-agreement} of their predictions, so their texts soon part.
  - highlight: quantized
  - expect: {top1-agreement: {min: 55%, max: 80%}, shared-tokens: {max: 30}}

  - set: {view: quantize, sensitivity: auto}
  - say: Now take the knobs. In the lab, C opens the course, and :data FILE a tensor of your own.
