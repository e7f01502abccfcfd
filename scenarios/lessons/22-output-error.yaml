version: 1
title: The error that counts
description: A layer is judged by its output, and some weights matter far more to it.
terms: [RTN, output error, salient channel, GPTQ]
settings: {view: layer, layer: layers.1.self_attn.v_proj, bits: 3, axis: 0, observer: minmax}
show: {knobs: [bits], metrics: [layer-weight-db]}
steps:
  - say: >-
      This is one layer of the story model, block 1's v. It multiplies each of its 128 input channels by a column of
      weights, and adds up. Here is each channel's RMS on real text. One is five times the median.
    notes: Ask which weights they would protect, if they could keep one column exact.
  - spotlight: inputs
  - expect: {columns-rounded: 128}
  - say: >-
      The columns of weights are much alike. So far each weight has simply taken its nearest level, which is called
      round-to-nearest, or RTN. At three bits that leaves the weights {layer-weight-db}.
  - spotlight: columns
  - expect: {layer-weight-db: {near: 13.1, within: 0.1}, weight-outlier: {max: 1.7}}

  - ask:
      question: Every column is rounded about equally well. One meets an input five times as large as another's. How many times as much squared error does it put into the output?
      answer: 25
      within: 2
      why: An error in a weight is multiplied by its input.
      wrong:
        1: That holds for the weights themselves. The output has each error times its input.
        5: Its errors are five times as large, and they are then squared.
        low: Its errors are five times as large. Square that.
        high: Its errors are five times as large. Square that.
  - spotlight: inputs
  - show: {metrics: [salient-share]}
  - say: >-
      Here is each channel's share of the output error, the error in what the layer computes. Channels with large inputs
      are called salient. The largest twentieth of the channels cause {salient-share} of it.
  - highlight: blame
  - expect: {salient-share: {near: 23%, within: 2%}}
  - show: {metrics: [layer-output-db]}
  - say: >-
      So we judge a layer by the SQNR of its output, on held-out text. That needs samples of its inputs, which a checkpoint
      does not hold. Here it is {layer-output-db}, close to the weights' own.
    notes: For a network of their own, quantscope hook captures such samples.
  - highlight: blame
  - expect: {layer-output-db: {near: 13.3, within: 0.2}}

  - ask:
      question: This block's k reads the very same inputs, and its weights also have 13.1 dB. What does that tell about its output's SQNR?
      choices: [It is the same, It is lower, It could be far off]
      answer: 3
      why: It also depends on how the weights line up with the inputs.
      wrong:
        1: The error is alike, but SQNR also depends on the signal.
        2: Nothing that we know says which way it goes.
  - spotlight: inputs
  - set: {layer: layers.1.self_attn.k_proj}
  - say: >-
      It has {layer-output-db}. The weights of k line up with what its inputs mostly hold, so its output is strong.
      Rounding errors line up with nothing.
  - highlight: columns
  - expect: {layer-weight-db: {near: 13.1, within: 0.1}, layer-output-db: {near: 20.3, within: 0.2}}

  - set: {layer: layers.1.self_attn.v_proj}
  - ask:
      question: Back to v. Keep the grid, but let any weight take any level. What could that improve on RTN?
      choices: [The weights' SQNR, The output's SQNR, Neither]
      answer: 2
      why: The output adds up many errors, and they can be made to cancel.
      wrong:
        1: Each weight is at its nearest level already, so any change moves it further off.
        3: Nearest is best for each weight alone, but the output is a sum.
  - spotlight: blame

  - challenge:
      task: Prove it. Change one setting so that the weights get worse, and the output gets better.
      goal: {layer-output-db: {min: 15.5}, layer-weight-db: {max: 12.5}}
      allow: [bits, observer, algorithm]
      changes: 1
      hints:
        - Bits and observers change the grid, and move both figures the same way.
        - The algorithm chooses the levels. Try each.
      solution:
        - set: {algorithm: gptq}
  - highlight: blame
  - say: >-
      That is GPTQ, the next lesson's subject. Its weights have only {layer-weight-db}, and its output has {layer-output-db}.
      Ranked by the weights' error, the better method would have come last.
  - highlight: blame
  - expect: {layer-weight-db: {near: 11.3, within: 0.3}, layer-output-db: {near: 16.2, within: 0.4}}
