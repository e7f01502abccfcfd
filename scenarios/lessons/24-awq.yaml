version: 1
title: AWQ and SmoothQuant
description: Move size between a layer's inputs and its weights, to wherever it does less harm.
terms: [AWQ, migration strength, SmoothQuant]
settings: {view: layer, layer: layers.1.self_attn.v_proj, bits: 3, axis: 0}
show: {knobs: [algorithm], metrics: [layer-output-db, layer-gain-db]}
steps:
  - say: >-
      Here is block 1's v again, with its salient channel. Halve that input and double its column of weights, and the float
      output is the same. The halving is free, since it can be folded into the step before.
    notes: That step is a norm with a gain for each channel, or another layer's rows.
  - highlight: inputs
  - ask:
      question: The doubled column is then rounded, with the same scale as before. What happens to the squared error that it puts into the output?
      choices: [It stays the same, It grows four times, It falls to a quarter]
      answer: 3
      why: The rounding error is as large as before, and meets half the input.
      wrong:
        1: The weights' error does, but it is multiplied by the input.
        2: A rounding error depends on the scale, and not on the weight's size.
  - highlight: inputs

  - set: {algorithm: awq, awq-alpha: 0}
  - show: {knobs: [awq-alpha]}
  - sweep: {setting: awq-alpha, to: 0.8, seconds: 3}
  - set: {awq-alpha: auto}
  - say: >-
      That is AWQ. It enlarges the columns that meet large inputs, and shrinks those inputs to match.
      α says how far, from 0 to 1. AWQ tries each, and keeps the best. Here that gains {layer-gain-db}.
  - highlight: method
  - expect: {layer-gain-db: {near: 1.2, within: 0.4}}
  - ask:
      question: Why not multiply the salient column by 100, and be rid of its error?
      choices: [It would set each row's scale, The float output would change, It would take more bits]
      answer: 1
      why: All the other columns would then be rounded more coarsely.
      wrong:
        2: The input is divided by 100, so the product stays.
        3: The codes have three bits, whatever they stand for.
  - highlight: columns
  - set: {layer: layers.1.mlp.gate_proj}
  - say: >-
      This block's gate has a milder outlier, and there AWQ gains next to nothing. That is so in most of this small model.
      It was made for large ones, whose outlier channels are far stronger.
    notes: "On the whole story model it lowers the KL by under a tenth: quantscope eval story-model --bits 3 --axis 0 --algorithm awq."
  - highlight: inputs
  - expect: {layer-gain-db: {max: 0.5}}

  - set: {layer: layers.1.self_attn.v_proj, algorithm: rtn, bits: 8, activation-bits: 4, activation-scale: static}
  - show: {knobs: [bits, activation-bits]}
  - ask:
      question: Back in v, the weights now have 8 bits, and the inputs a static 4. The output has {layer-output-db}. Which way should size move now?
      choices: [From weights to inputs, From inputs to weights, Neither way helps]
      answer: 2
      why: The outlier channel sets the inputs' one scale, and the weights have bits to spare.
      wrong:
        1: The inputs' range would grow, and theirs is the coarse grid.
        3: The float output stays the same, but the two grids do not.
  - spotlight: inputs
  - expect: {layer-output-db: {near: 11.9, within: 0.3}}
  - set: {smooth: 0.5}
  - show: {knobs: [smooth], metrics: [input-outlier, weight-outlier]}
  - say: >-
      That is SmoothQuant: the same trick, for the inputs' sake. At α = 0.5, each channel and its column get the same peak.
      The highest input peak is now only {input-outlier} times the median, and the output gains {layer-gain-db}.
  - highlight: inputs
  - expect: {layer-gain-db: {near: 4.3, within: 0.4}}
  - sweep: {setting: smooth, to: 1}
  - say: >-
      At α = 1 the inputs are nearly level, and the weights hold all the unevenness. With eight bits they can bear it, so the
      gain grows to {layer-gain-db}.
  - highlight: method
  - expect: {layer-gain-db: {near: 6.3, within: 0.4}, best-alpha: {min: 0.9}}

  - set: {layer: layers.0.mlp.down_proj, bits: 4, activation-bits: 7}
  - challenge:
      task: This is block 0's down, with 4-bit weights and static 7-bit inputs. Here α = 1 is worse than no smoothing. Choose a better one.
      goal: {layer-output-db: {min: 19}, layer-gain-db: {min: 0.55}}
      allow: [smooth]
      blind: true
      hints:
        - The column peak is the tallest bar. The larger α, the more unevenness the weights must bear.
        - Four-bit weights cannot take it all. Share it out about evenly.
      solution:
        - set: {smooth: 0.65}
  - spotlight: columns
  - say: >-
      Scaling only moves the trouble, so move it to the side that can bear it. And it can only tame a channel that is large for
      most tokens. This layer's peaks come and go, and need the next lesson's cure.
  - highlight: method
