version: 1
title: Reading a quantized file
description: What a file called four-bit really holds, and what that did to each layer.
terms: [q8_0]
settings: {data: toy-model, against: toy-model-q4, view: model}
show: {knobs: [against], metrics: []}
steps:
  - say: >-
      Here is a GGUF copy of the made-up checkpoint, which would be called four-bit. Most of its weights
      are in q4_0. One tensor is in q8_0, which is the same with 8-bit codes.
  - spotlight: formats
  - expect: {diff-tensors: 9, diff-unmatched: 0}
  - say: Another, a convolution, stayed in 16-bit floats, since its last axis is too short for a block of 32.
  - spotlight: formats
  - ask:
      question: About how many bits a value does the whole file take?
      choices: [4.0, 4.5, 5.4, 9.7]
      answer: 3
      why: Weigh each format's bits by its share.
      wrong:
        1: Even q4_0 takes 4.5, with its scales.
        2: That is q4_0 alone. The few wide tensors count too.
        4: That is the plain mean, but most of the values are in q4_0.
  - spotlight: formats
  - show: {metrics: [diff-bits, diff-size]}
  - say: It takes {diff-bits} a value. So the file has {diff-size} of the float32 size, and not an eighth.
    notes: Real files do the same. Their name gives the main format, and some tensors get more.
  - spotlight: formats
  - expect: {diff-bits: {near: 5.37, within: 0.01}}

  - set: {tensor: embed.weight, histograms: true}
  - show: {metrics: [diff-tensor-median-db]}
  - say: Here is one tensor, in the original and in the copy. The values of embed.weight are spread evenly, and q4_0 keeps {diff-tensor-median-db} at its median row.
  - highlight: second
  - expect: {diff-tensor-bits: 4.5, diff-tensor-median-db: {near: 23.7, within: 0.2}}
  - ask:
      question: mlp.up.weight is in q4_0 too, and has long tails. How does its median row compare?
      choices: [It is worse, It is the same, It is better]
      answer: 1
      why: A block's largest value sets the scale for the other 31.
      wrong:
        2: A format fixes the size. The error depends on the values too.
        3: Long tails leave most values small beside the block's peak.
  - highlight: second
  - set: {tensor: mlp.up.weight, log-counts: true}
  - say: It keeps only {diff-tensor-median-db}. These counts are on a log scale, which shows the tails.
  - highlight: second
  - expect: {diff-tensor-bits: 4.5, diff-tensor-median-db: {near: 19.3, within: 0.2}}

  - set: {histograms: false, log-counts: false}
  - say: That is the worst in the file. It may be the format's doing, or a fault of the tool that wrote the file.
  - spotlight: tensors
  - expect: {diff-worst-median-db: {near: 19.3, within: 0.2}}
  - set: {against: none, format: q4_0, judge: median}
  - show: {knobs: [format]}
  - say: To find out, drop the second file and quantize the original ourselves. Our own q4_0 gives {tensor-median-db} too, so the file is sound.
  - spotlight: tensors
  - expect: {tensor-median-db: {near: 19.3, within: 0.2}}

  - set: {tensor: embed.weight}
  - challenge:
      task: The file spends {tensor-bits} a value on the evenly spread embed.weight. Keep nearly the same SQNR in less room. In this view, shift+↑↓ chooses a knob.
      goal: {tensor-median-db: {min: 23}, tensor-bits: {max: 4.1}}
      allow: [format, bits, axis, group]
      hints:
        - Every block of this tensor has about the same peak. What do their scales buy?
        - The format int can use one scale for the whole tensor.
      solution:
        - set: {format: int, bits: 4}
  - spotlight: tensor
  - say: Do not judge every file this way. Some methods lower a weight's SQNR on purpose, to keep the layer's output. Only the model's own task can show that.
  - spotlight: tensors
