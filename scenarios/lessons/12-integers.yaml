version: 1
title: Integers in memory
description: What a quantized tensor really holds, and why reduce-range exists.
terms: [dequantize, saturate, reduce-range, VNNI]
settings: {data: "[-1.2, 0, 0.4, 3.7, 9.1, 20.6]", bits: 8, scale: 1, zero-point: 2, view: inspect}
show: {knobs: [bits, scale, zero-point], metrics: []}
steps:
  - say: >-
      A deployed model keeps only the codes in this table, one byte each instead of four, and one scale and
      zero point for them all. Reading a code back as a float is called dequantizing.
  - spotlight: table
  - expect: {qmin: 0, qmax: 255}

  - set: {index: 3}
  - ask:
      question: The scale is {scale} and the zero point {zero-point}. We assign 11.3 to the marked cell. Which code is stored?
      metric: code
      wrong:
        11: That is what it reads back as. The code has the zero point added.
        9: The zero point is added on the way in, and taken off on the way out.
        13.3: A code is a whole number.
        low: Divide by the scale, round, and add the zero point.
        high: Divide by the scale, round, and add the zero point.
  - spotlight: table
  - assign: 11.3
  - say: The byte is {code}, and it reads back as {y}. The 0.3 is gone for good.
  - spotlight: table
  - expect: {code: 13, y: 11}

  - ask:
      question: Next we assign 1000, which needs the code 1002. What does the byte hold then?
      choices: [255, 234, "Nothing, as it is an error"]
      answer: 1
      why: It is clipped, like any value beyond the grid.
      wrong:
        2: That is 1002 wrapped around, as a cast in C would leave it.
        3: There is no error, and no warning either.
  - spotlight: table
  - assign: 1000
  - say: The code stops at {code}, and reads back as {y}. To stop at the end like this, and not wrap around, is to saturate.
  - spotlight: table
  - expect: {code: 255, y: 253}

  - set: {data: "[255, 127, 32385, 0, 0]", bits: 16, signed: true, scale: 1, zero-point: 0, index: 2}
  - say: >-
      Older x86 processors multiply 8-bit activations by 8-bit weights, and add each pair of products in a 16-bit
      register that saturates. This grid plays that register. One large product, 255·127 = {y}, fits.
    notes: The instruction is PMADDUBSW. Its activations are unsigned and its weights signed.
  - spotlight: table
  - expect: {qmax: 32767, y: 32385}
  - set: {index: 3}
  - ask:
      question: The register holds {qmin} to {qmax}. What is in it after adding two such products?
      metric: code
      wrong:
        64770: That is the true sum, but it does not fit.
        -766: That is the sum wrapped around, but this register saturates.
        low: The true sum is 64,770, and the register stops at its end.
        high: The true sum is 64,770, and the register stops at its end.
  - spotlight: table
  - assign: 64770
  - say: Half of the sum is lost, and nothing tells you.
  - spotlight: table
  - expect: {x: 64770, code: 32767}
  - set: {index: 4}
  - assign: 32258
  - say: If activations stop at 127, the sum is 2·127·127 = {code}, and that fits. So PyTorch has reduce-range, which uses only half of the codes.
  - spotlight: table
  - expect: {code: 32258, error: 0}

  - set: {data: post-relu, bits: 8, signed: auto, observe: true, view: quantize, log-counts: true}
  - show: {knobs: [reduce-range], metrics: [sqnr-db]}
  - ask:
      question: These activations have {sqnr-db} on the codes {qmin} to {qmax}. What will they have with reduce-range?
      metric: sqnr-db
      within: 1.5
      wrong:
        low: Half of the codes is one bit less, and a bit is worth 6 dB.
        high: Half of the codes is one bit less, and a bit is worth 6 dB.
  - spotlight: output
  - pin
  - set: {reduce-range: true}
  - say: The top code is now {qmax}. Newer x86 processors have VNNI, instructions that add in 32 bits. On those, this bit is thrown away for nothing.
  - spotlight: output
  - expect: {qmax: 127, sqnr-gain-db: {near: -6.05, within: 0.2}}

  - unpin
  - set: {data: "[0, 0, 0]", reduce-range: false, scale: 0.5, zero-point: 10, view: inspect}
  - challenge:
      task: >-
        The scale is {scale} and the zero point {zero-point}. Press = and assign a float that is stored as the byte 42,
        and reads back 0.2 too low.
      goal: {code: 42, error: {near: -0.2, within: 0.01}}
      allow: [assign]
      hints:
        - A code reads back as (code − zero point) × scale.
        - Work out what 42 reads back as. Your float is 0.2 above that.
      solution:
        - assign: 16.2
  - spotlight: table
  - say: A quantized tensor is bytes and a rule for reading them. Whatever is written is rounded and saturated at once.
  - spotlight: table
