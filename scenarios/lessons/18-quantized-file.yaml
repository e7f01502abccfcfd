version: 1
title: Reading a quantized file
description: What a file called four-bit really holds, and what that did to each layer.
settings: {data: toy-model, against: toy-model-q4, view: model}
steps:
  - say: Here is the synthetic checkpoint beside a GGUF copy that would be called four-bit. The file spends {diff-bits} a value, so it has {diff-size} of the float32 size, not an eighth.
  - highlight: tensors
  - expect: {diff-tensors: 9, diff-unmatched: 0, diff-bits: {near: 5.37, within: 0.01}}
  - say: Most weights are q4_0, where 32 codes of 4 bits share a 16-bit scale. That makes 4.5 bits. The head was given q8_0, and conv.weight stayed in float16, since its last axis holds no block of 32.
  - highlight: formats

  - set: {tensor: embed.weight, histograms: true}
  - say: Enter shows one tensor from both files. The values of embed.weight are spread evenly, which suits an even grid, and it keeps {diff-tensor-median-db} at its median row.
  - highlight: second
  - expect: {diff-tensor-bits: 4.5, diff-tensor-median-db: {near: 23.7, within: 0.2}}
  - set: {tensor: mlp.up.weight, log-counts: true}
  - say: The same format leaves mlp.up.weight only {diff-tensor-median-db}. It has heavy tails, and the largest value in a block sets the step for the other 31.
  - highlight: error
  - expect: {diff-tensor-bits: 4.5, diff-tensor-median-db: {near: 19.3, within: 0.2}}

  - set: {histograms: false, log-counts: false, against: none, format: q4_0, judge: median}
  - say: Without the second file, the knobs decide again. Our own q4_0 gives that tensor {tensor-median-db} too, which is what plain rounding loses.
  - highlight: tensors
  - expect: {tensor-median-db: {near: 19.3, within: 0.2}}
  - challenge:
      task: Beat the file. Give this tensor's median row 20 dB, with no more than 4.6 bits a value.
      goal: {tensor-median-db: {min: 20}, tensor-bits: {max: 4.6}}
      allow: [use, bits, format, axis, group]
      hints:
        - Heavy tails call for levels that crowd near zero, or for smaller blocks.
        - nvfp4 has both. Type :use nvfp4.
      solution:
        - use: nvfp4
  - say: Do not judge every file this way. GPTQ lowers a weight's SQNR on purpose, to keep the layer's output, and only the model's own task can show that.
