version: 1
title: Rotations
description: Spread each outlier over all the channels, and four-bit activations become usable.
terms: [Hadamard rotation]
settings: {view: layer, layer: layers.0.mlp.down_proj, bits: 8, axis: 0, activation-bits: 4, windows: 1, new-tokens: 48, sensitivity: off}
show: {knobs: [bits, activation-bits], metrics: [layer-output-db, layer-gain-db]}
steps:
  - say: >-
      These are the inputs of block 0's down. Most are near 0, and a few are over 30 times the RMS. Each token's largest
      sets its 4-bit scale, so the output has only {layer-output-db}.
  - spotlight: input-values
  - expect: {layer-output-db: {near: 14.6, within: 0.3}}
  - set: {smooth: 0.5}
  - show: {knobs: [smooth]}
  - say: SmoothQuant gains just {layer-gain-db}. It has one factor for each channel, but these peaks fall in other channels for each token.
  - spotlight: inputs
  - expect: {layer-gain-db: {near: 0.7, within: 0.3}}

  - set: {smooth: none}
  - say: >-
      A Hadamard rotation mixes the channels. Two, a and b, become (a+b)/√2 and (a−b)/√2. With n channels, each
      new one takes all the old, with signs, over √n. The weights are mixed to match, so the output stays.
    notes: On the board, turn the point (8, 0) by 45 degrees. Its length stays, and its largest coordinate shrinks.
  - spotlight: input-values
  - ask:
      question: A token has 8 in one of 16 channels, and 0 in the rest. How large is its largest value after the rotation?
      answer: 2
      within: 0.01
      why: Every channel gets 8/√16, and the squares still add up to 64.
      wrong:
        0.5: That keeps the sum. A rotation keeps the sum of the squares.
        8: The 8 is shared among all 16 channels.
        low: Each channel gets the 8, over √16.
        high: Each channel gets the 8, over √16.
  - spotlight: input-values
  - set: {rotate: true}
  - show: {knobs: [rotate]}
  - say: >-
      Each value is now a sum of many, so the spike has become a bell, with no far outliers. The same four bits
      gain {layer-gain-db}, which is more than a fifth bit would. No calibration was needed.
  - spotlight: input-values
  - expect: {layer-gain-db: {near: 8.4, within: 0.4}}

  - set: {rotate: false, bits: 4, activation-bits: none}
  - ask:
      question: Now only the weights are rounded, to four bits. This is their histogram. What will the rotation gain?
      choices: [About 8 dB again, About half of that, Next to nothing]
      answer: 3
      why: A rotation makes a bell, and they are one already.
      wrong:
        1: That gain came from far outliers, and these weights have none.
        2: The inputs are not rounded now, so their outliers set no scale.
  - spotlight: weight-values
  - set: {rotate: true}
  - say: A rotation removes outliers, and does nothing else. These weights had none to lose, though those of large models often do.
  - spotlight: weight-values
  - expect: {layer-gain-db: {near: 0, within: 0.3}}

  - set: {view: language, rotate: false, bits: 8, activation-bits: 4}
  - show: {metrics: [kl, language-size]}
  - ask:
      question: Now the whole model, with 4-bit activations, and a KL of {kl}. Unlike SmoothQuant's factors, a rotation of down's input has a price. What is it?
      choices: [Work for every token, A larger file, A changed float output]
      answer: 1
      why: That input is a product of gate and up, so no earlier weights can absorb the mixing.
      wrong:
        2: The rotated weights have the same shape, and the pattern of signs is fixed.
        3: The weights undo the mixing exactly.
    notes: It takes n·log₂ n additions. QuaRot folds most of a model's other rotations into the weights.
  - highlight: passage
  - expect: {kl: {near: 0.141, within: 0.025}}

  - challenge:
      task: The activations must stay at four bits. Cure them, and then give the weights as few bits as the goal allows.
      goal: {kl: {max: 0.068}, language-size: {max: 44%}}
      allow: [bits, smooth, rotate]
      hints:
        - The weights cause almost none of this KL. Which cure suits peaks that move?
        - KLs roughly add. Alone, 4-bit weights cost 0.05, and 5-bit ones 0.01.
      solution:
        - set: {rotate: true, bits: 5}
  - highlight: passage
  - say: >-
      Find what is hurting before you pick a cure. Use GPTQ for coarse weights, AWQ or SmoothQuant for outlier channels,
      and a rotation for peaks that move. The Layer view's shoot-out tries them all.
  - highlight: passage
