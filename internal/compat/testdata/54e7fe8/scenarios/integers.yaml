version: 1
title: Integers in memory
description: What a quantized tensor really holds, and why reduce-range exists.
settings: {data: "[-1.2, 0, 0.4, 3.7, 9.1, 20.6]", bits: 8, scale: 1, zero-point: 2, view: inspect}
steps:
  - say: >-
      Fake quantization returns floats. A deployed model keeps only the codes in this table, one byte each
      instead of four, with one scale and one zero point for them all.
  - highlight: table
  - expect: {qmin: 0, qmax: 255}
  - set: {index: 3}
  - say: "The scale is {scale} and the zero point {zero-point}. Predict: if we assign 11.3 to this cell, which byte is stored, and what reads back?"
  - highlight: table
  - assign: 11.3
  - say: The byte is {code}, and it reads back as {y}. The 0.3 is gone for good.
  - spotlight: table
  - expect: {code: 13, y: 11}
  - say: "Predict: and if we assign 1000, which does not fit in a byte?"
  - assign: 1000
  - say: It saturates at code {code}, and reads back as {y}. It does not wrap around, and there is no warning.
  - highlight: table
  - expect: {code: 255, y: 253}

  - set: {data: "[255, 32385, 0, 0]", bits: 16, signed: true, scale: 1, zero-point: 0, index: 1}
  - say: >-
      On x86 processors without VNNI, the fast instruction multiplies unsigned activations by signed weights,
      and adds each two products in 16 bits. This grid plays that register. One product, 255·127, is {y} and fits.
  - highlight: table
  - expect: {qmax: 32767, y: 32385}
  - say: "Predict: what does it hold after adding two such products?"
  - set: {index: 2}
  - assign: 64770
  - say: It should be 64,770, but the register saturates at {code}. Half of the sum is silently lost.
  - highlight: table
  - expect: {x: 64770, code: 32767}
  - set: {index: 3}
  - assign: 32258
  - say: If activations stop at 127, the largest sum is 2·127·127 = {code}, and that fits. This is all that reduce-range is for.
  - highlight: table
  - expect: {code: 32258, error: 0}

  - set: {data: post-relu, bits: 8, signed: auto, observe: true, view: quantize, log-counts: true}
  - pin
  - set: {reduce-range: true}
  - say: With reduce-range the top code is {qmax}, and the SQNR changes by {sqnr-gain-db}. On hardware that adds in 32 bits, that is a bit thrown away.
  - expect: {qmax: 127, sqnr-gain-db: {near: -6.05, within: 0.2}}

  - unpin
  - set: {data: "[0, 0, 0]", reduce-range: false, scale: 0.5, zero-point: 10, view: inspect}
  - challenge:
      task: The scale is {scale} and the zero point {zero-point}. Press = and assign a float that is stored as the byte 42.
      goal: {code: 42}
      allow: [assign]
      hints:
        - A code q stands for (q − z)·scale.
      solution:
        - assign: 16
  - say: A quantized tensor is bytes and a rule for reading them. Whatever is written is rounded and saturated at once.
