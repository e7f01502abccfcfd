version: 1
title: GPTQ
description: Round a column at a time, and let the rest make up for each error.
terms: [Hessian, act-order]
settings: {view: layer, layer: layers.1.self_attn.v_proj, bits: 3, axis: 0, observer: minmax, windows: 1, new-tokens: 48, sensitivity: off}
show: {knobs: [algorithm], metrics: [layer-output-db, layer-weight-db]}
steps:
  - say: >-
      This is the start of one row of block 1's v, at three bits. Each stroke is how far a weight moved when it was rounded.
      RTN lets these errors fall as they may, and the output has {layer-output-db}.
  - spotlight: method
  - expect: {layer-output-db: {near: 13.3, within: 0.2}}
  - ask:
      question: Say two inputs are always equal, and both their weights are 0.4. The first weight is rounded to 0. What should the second become, to keep the output exact?
      answer: 0.8
      within: 0.01
      why: On a grid of whole numbers it then rounds to 1, and the sum is off by 0.2 instead of 0.8.
      wrong:
        0.4: Then the first weight's share is lost. The second can carry it.
        low: The two weights must still add up to 0.8.
        high: The two weights must still add up to 0.8.
    notes: Work this one on the board. It is the whole method.
  - spotlight: method

  - set: {algorithm: gptq, columns: 1}
  - show: {knobs: [columns]}
  - say: >-
      GPTQ does just that. It has rounded one column, and nudged all the weights that are still float, to make up for the error.
      The more an input moves with the rounded one, the larger its weight's share.
  - spotlight: method
  - expect: {columns-rounded: 1}
  - sweep: {setting: columns, to: 40, seconds: 3}
  - say: >-
      Then it takes the next column, and so on. The shares come from the Hessian: a table of how each pair of inputs
      moves together, measured on a calibration text. Press n to round one more.
    notes: The Hessian is XᵀX. Nothing is trained, and no gradient is needed.
  - spotlight: method
  - expect: {columns-rounded: 40}

  - set: {columns: all}
  - show: {metrics: [layer-gain-db]}
  - ask:
      question: With every column rounded, the output has gained {layer-gain-db} over RTN. What would GPTQ gain if the inputs were unrelated to each other?
      choices: [Nothing, The same, More]
      answer: 1
      why: Every share would be 0, and GPTQ would be RTN.
      wrong:
        2: A weight can stand in for another only as far as their inputs move together.
        3: An unrelated input cannot make up for anything. It would only add error.
  - spotlight: blame
  - expect: {layer-gain-db: {near: 2.9, within: 0.4}}

  - set: {act-order: false}
  - expect: {layer-gain-db: {near: 2.3, within: 0.3}}
  - ask:
      question: Going from left to right, as here, gains only {layer-gain-db}. Where in the order do the salient columns belong?
      choices: [Last, First, In the middle]
      answer: 2
      why: Their errors cost the most, and need the most columns left to make up for them.
      wrong:
        1: Nothing is left to make up for the last column's error.
        3: Half of the columns would be fixed by then, and could not help.
  - spotlight: blame
  - set: {act-order: true}
  - show: {knobs: [act-order]}
  - say: That is act-order, and we had it on before. The salient channel's error is nearly gone. The grid and the file's size are the same as with RTN.
  - spotlight: blame
  - expect: {salient-share: {max: 9%}}

  - set: {view: language, algorithm: rtn}
  - show: {metrics: [kl]}
  - ask:
      question: Now the whole model, where RTN has a KL of {kl}. GPTQ gains about 3 dB in a layer. What KL do you expect from it?
      metric: kl
      within: 25%
      wrong:
        low: 3 dB is half the squared error, and KL goes with that.
        high: 3 dB is half the squared error, and KL goes with that.
  - highlight: passage
  - expect: {kl: {near: 0.254, within: 0.01}}
  - set: {algorithm: gptq}
  - say: That is a little over half. A fourth bit would give 0.05, so GPTQ is worth less than half a bit here. But it takes no room.
  - highlight: passage
  - expect: {kl: {near: 0.146, within: 0.02}}

  - challenge:
      task: GPTQ makes the best of the grid that it is given. Give it a better one, with the same three bits. You see the KL once you submit.
      goal: {kl: {max: 0.122}}
      allow: [observer]
      blind: true
      hints:
        - With only eight levels, is it wise to reach each row's largest weight?
        - One observer clips just as much as gives the least squared error.
      solution:
        - set: {observer: mse}
  - spotlight: quantized
  - show: {knobs: [observer]}
  - say: >-
      The observer chooses the grid, and GPTQ the levels on it, so their gains combine. GPTQ fits its calibration text,
      so choose one like the text that the model will see, and judge it on another.
  - highlight: passage
