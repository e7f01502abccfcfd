version: 1
title: What Q4_K_M means
description: Super-blocks, quantized scales, and llama.cpp's mix of formats by layer.
terms: [K-quant, super-block, sub-block, Q4_K_M]
settings: {data: "story-model:model.layers.0.mlp.down_proj.weight", format: q4_0, windows: 1, new-tokens: 48, sensitivity: off}
show: {knobs: [format], metrics: [sqnr-db, bits-per-value]}
steps:
  - say: >-
      Many GGUF files have Q4_K_M in their name. To read it, start from q4_0, here on block 0's down. Each 32 weights
      share a 16-bit scale, and their grid cannot shift. That gives {sqnr-db} for {bits-per-value}.
  - highlight: output
  - expect: {sqnr-db: {near: 21.3, within: 0.1}, bits-per-value: 4.5}
  - pin
  - set: {format: q4_k, view: inspect}
  - say: >-
      The K-quant q4_k gives each 32 weights, a sub-block, a scale and also a minimum, so that its grid fits at both ends.
      Eight sub-blocks make this super-block of 256.
    notes: Two 16-bit floats for each 32 weights would make 5 bits a value. That is the older q4_1.
  - spotlight: super-block
  - say: >-
      To pay for that, the scales and minimums are quantized too. They are the 6-bit codes sc and mn, under the chart.
      The super-block has one 16-bit scale for each kind, d and dmin.
  - spotlight: super-block
  - ask:
      question: So 256 weights take 256 codes of 4 bits, 16 codes of 6 bits and 2 floats of 16 bits. How many bits a value is that?
      answer: 4.5
      within: 0.01
      why: That is 1,024 + 96 + 32 bits, for 256 weights.
      wrong:
        4: The scales and minimums take room too.
        1152: That is the whole super-block. Divide by 256.
        low: Add up all three, and divide by 256.
        high: Add up all three, and divide by 256.
  - spotlight: super-block
  - say: >-
      A weight reads back as its code times d·sc, less dmin·mn. The encoder searches for the codes that fit best. At the size
      of q4_0, that gains {sqnr-gain-db}.
  - spotlight: formula
  - expect: {bits-per-value: 4.5, sqnr-gain-db: {near: 1.7, within: 0.15}}

  - unpin
  - set: {format: q6_k}
  - say: >-
      The family runs from q2_k to q6_k, and the digit is the bits of a weight's code. This is q6_k, with sub-blocks
      of 16, signed scales and no minimums. It has {sqnr-db}, for {bits-per-value}.
  - spotlight: super-block
  - expect: {bits-per-value: 6.5625, sqnr-db: {near: 35.2, within: 0.2}}
  - say: >-
      The M is for medium, and names a recipe. Most layers get q4_k. The output head gets q6_k, and so do v and down in about half
      of the blocks: the first and the last eighth, and every third between.
    notes: Q4_K_S, for small, upgrades fewer layers. On our map, too, the head, down and v stood out.
  - spotlight: super-block
  - ask:
      question: How does llama.cpp choose those layers for your model?
      choices: [It measures each one's KL, By their names and places, By their SQNR]
      answer: 2
      why: It is a rule of thumb. The command quantscope plan measures instead.
      wrong:
        1: It need not run the model at all.
        3: That would mislead, as the head showed. It does not look at the errors.
  - spotlight: super-block

  - set: {view: language, format: q4_k, layers: down_proj}
  - show: {metrics: [kl, weight-bits]}
  - ask:
      question: A row must hold whole super-blocks. In the story model only down's do, so only those are quantized here. Most of SmolLM2-135M's rows have 576 weights. What does its Q4_K_M do with them?
      choices: [It uses wider formats, It pads them to 768, It leaves them in float]
      answer: 1
      why: They fall back to blocks of 32, with 5 or 8 bits. That file takes over 6 bits a weight.
      wrong:
        2: GGUF does not pad a row.
        3: 576 is 18 blocks of 32, so the older formats still fit.
    notes: q4_k falls back to q5_0, and q6_k to q8_0. quantscope diff shows what a file really holds.
  - highlight: passage
  - expect: {kl: {near: 0.0059, within: 0.0006}, weight-bits: 4.5}

  - challenge:
      task: With q4_k, these four layers cost a KL of 0.006. Work out which format meets the goal. Remember that a name leaves out the scales.
      goal: {kl: {max: 0.002}, weight-bits: {max: 6}}
      allow: [format]
      blind: true
      hints:
        - Each bit divides the KL by about four.
        - q6_k takes more than six bits a weight.
      solution:
        - set: {format: q5_k}
  - spotlight: quantized
  - say: >-
      So Q4 is the bits of most codes, K is the super-blocks, and M is the mix by layer. The name gives neither the size nor the
      harm. Measure those, with quantscope eval FLOAT --against FILE.
  - highlight: passage
  - expect: {kl: {near: 0.0014, within: 0.0003}, weight-bits: 5.5}
