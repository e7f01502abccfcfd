version: 1
title: Which layers matter
description: Quantize one layer at a time, and see where a language model is fragile.
terms: [transformer block, attention, MLP, residual stream, embedding, output head]
settings: {view: language, bits: 3, axis: 0, windows: 1, new-tokens: 48}
show: {knobs: [bits, layers], metrics: [kl]}
steps:
  - say: >-
      The model is four transformer blocks, a row each here. In attention, the layers q, k, v and o let a token draw
      on earlier ones. Then the MLP, which is gate, up and down, works on each token by itself.
    notes: A Llama of any size has these seven kinds of layer.
  - spotlight: map
  - say: >-
      Each cell is a layer's sensitivity: the KL when it alone has three bits, in ten-thousandths. So the worst,
      block 0's down, has a KL of {worst-layer-kl}. The curly bracket keys select another.
  - spotlight: map
  - set: {layer: layers.0.mlp.down_proj}
  - expect: {layer-kl: {near: 0.0276, within: 0.001}, worst-layer-kl: {near: 0.0276, within: 0.001}}

  - set: {layer: layers.0.self_attn.k_proj}
  - show: {metrics: [layer-sqnr-db]}
  - ask:
      question: Block 0's k and v have the same shape, and both have an SQNR between 13 and 14 dB. Yet v costs ten times the KL. Why?
      choices: [It has more weights, The model leans on it more, It is rounded worse]
      answer: 2
      why: SQNR sees the weights, and not what they are used for.
      wrong:
        1: They have the same shape, and so 8,192 weights each.
        3: Then its SQNR would be 10 dB lower, and it is about the same.
  - spotlight: map
  - expect: {layer-kl: {near: 0.0006, within: 0.0001}, layer-sqnr-db: {near: 13.4, within: 0.3}}
  - set: {layer: layers.0.self_attn.v_proj}
  - expect: {layer-kl: {near: 0.006, within: 0.0004}, layer-sqnr-db: {near: 13.4, within: 0.3}}

  - set: {layer: auto}
  - say: >-
      Each block adds its result to the residual stream, a vector that each token carries through the model.
      Its errors stay there too. This is the stream's SQNR after each block, and it ends at {stream-sqnr-db}.
  - spotlight: build-up
  - expect: {stream-sqnr-db: {near: 8.2, within: 0.2}}

  - set: {layers: attn}
  - expect: {kl: {near: 0.057, within: 0.002}}
  - set: {layers: mlp}
  - ask:
      question: With only attention quantized, the KL is 0.057. With only the MLPs, as here, it is {kl}. What is it with both?
      metric: kl
      within: 15%
      wrong:
        0.182: The smaller errors still count. Add the two.
        low: The errors are nearly independent, so their KLs roughly add.
        high: The errors are nearly independent, so their KLs roughly add.
  - spotlight: map
  - expect: {kl: {near: 0.182, within: 0.005}}
  - set: {layers: blocks}
  - say: The parts roughly add up, with a little on top. So the map can tell you what sparing a layer will save.
  - spotlight: map
  - expect: {kl: {near: 0.254, within: 0.01}}

  - say: >-
      Two matrices have stayed in float. The embedding turns a token into its vector, at the start. At the end, the
      output head turns the vector into a score for each possible next token.
  - spotlight: map
  - ask:
      question: At three bits, the head has a better SQNR than any layer of the blocks. Where will its KL rank?
      choices: [The highest, In the middle, The lowest]
      answer: 1
      why: Its errors go straight into the scores.
      wrong:
        2: A block's layer is one voice of many in the stream. Every score comes from the head alone.
        3: SQNR would say so, but it misled us about k and v too.
  - spotlight: map
  - set: {layers: all}
  - say: With {layer-sqnr-db}, the head costs {worst-layer-kl}, twice as much as the worst layer of the blocks. That is why many recipes give it more bits, or leave it in float.
  - spotlight: map
  - expect: {worst-layer-sqnr-rank: {min: 27}, worst-layer-kl: {near: 0.06, within: 0.003}}

  - set: {layers: blocks}
  - show: {metrics: [language-bytes]}
  - challenge:
      task: Typing :layers -q_proj -1.mlp.up leaves every q and block 1's up in float. Make a better choice. In float, a layer of the MLP adds 106 kB, and a k or a v only 13 kB.
      goal: {kl: {max: 0.185}, language-bytes: {max: 820000}}
      allow: [layers]
      hints:
        - You can afford one layer of an MLP, and four small ones.
        - Take the worst cell, and the worse of the columns k_proj and v_proj.
      solution:
        - set: {layers: -0.mlp.down -v_proj}
  - spotlight: map
  - set: {layers: blocks, bits: 4}
  - say: >-
      Float is a dear cure, though. Four bits everywhere take only {language-bytes} bytes, and give a KL of {kl}.
      So give fragile layers a bit or two more, not thirteen. The command quantscope plan searches for such a mix.
    notes: The map differs from model to model. On a large one, quantscope eval --by-layer prints it.
  - highlight: map
  - expect: {language-bytes: 783616, kl: {near: 0.05, within: 0.003}}
