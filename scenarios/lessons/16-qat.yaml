version: 1
title: Quantization-aware training
description: A real network loses its accuracy at two bits. Can training win it back?
terms: [held-out, PTQ, QAT]
settings: {view: train, bits: 8, symmetric: true, observer: minmax, gradient: ste}
show: {knobs: [bits, symmetric, observer], metrics: [ptq-accuracy]}
steps:
  - say: >-
      This network reads {float-accuracy} of some held-out digits, which it never trained on. Post-training quantization
      rounds its weights and activations as they are. At 8 bits that costs nothing.
  - highlight: networks
  - expect: {float-accuracy: {min: 96%}, ptq-drop: {max: 0%}}
  - ask:
      question: We take bits away. At how many will it first get a quarter of the digits wrong?
      choices: [Six, Four, Two]
      answer: 3
      why: The right digit only has to keep the top score.
      wrong:
        1: Six bits lose less than a point.
        2: Four bits are noisy, and still lose only a point or two.
  - highlight: networks
  - sweep: {setting: bits, to: 6, seconds: 1}
  - expect: {ptq-drop: {max: 0.9%}}
  - sweep: {setting: bits, to: 4, seconds: 1}
  - expect: {ptq-drop: {max: 2%}}
  - set: {bits: 3}
  - expect: {ptq-accuracy: {min: 90%}}
  - sweep: {setting: bits, to: 2, seconds: 1}
  - show: {metrics: [weights-zeroed]}
  - say: Two bits leave {ptq-accuracy}. Each layer's largest weight sets its scale, so {weights-zeroed} of the weights round to 0.
  - spotlight: mistakes
  - expect: {ptq-accuracy: {min: 40%, max: 55%}, weights-zeroed: {min: 80%}}

  - show: {knobs: [gradient]}
  - say: Quantization-aware training trains the network further, with the rounding in the forward pass. The gradient passes straight through it, so the weights can adapt to their grid.
  - highlight: accuracy
  - ask:
      question: The grid still covers the extremes. How much of the lost accuracy will 200 steps win back?
      choices: [None of it, A good part, All of it]
      answer: 2
      why: The weights adapt, but the grid stays coarse.
      wrong:
        1: The loss now sees the rounding, so the weights move to where it hurts less.
        3: Most weights still round to 0, and can say nothing.
  - highlight: accuracy
  - train: 200
  - show: {metrics: [qat-accuracy]}
  - say: It climbs to {qat-accuracy}. But {weights-zeroed} of the weights still round to 0.
  - highlight: accuracy
  - expect: {qat-accuracy: {min: 68%, max: 91%}, weights-zeroed: {min: 50%}}

  - ask:
      question: We start again under the rule learnable, so that the loss picks the scales. What will they do?
      choices: [Shrink, Stay as they are, Grow]
      answer: 1
      why: Clipping a few values is the lesser harm.
      wrong:
        2: Covering the extremes is the observer's aim, and not the loss's.
        3: They cover everything already, and even more would round to 0.
  - highlight: accuracy
  - set: {gradient: learnable}
  - train: 200
  - show: {metrics: [scale-change]}
  - say: It reaches {qat-accuracy}, at the same size. On average the scales are {scale-change} of what they were, so only {weights-zeroed} of the weights round to 0.
  - highlight: layers
  - expect: {qat-accuracy: {min: 90%}, scale-change: {max: 75%}, weights-zeroed: {max: 70%}, model-bytes: 2060}

  - set: {observer: mse, gradient: ste}
  - show: {knobs: [observe]}
  - say: >-
      The mse observer clips too, and gets {ptq-accuracy} with no training. But it only picks the first range. Under ste, while
      observe is on, each training step moves that range toward the extremes.
    notes: In training, the range is a moving average of the extremes, whichever observer began it. A search at every step would be slow.
  - highlight: networks
  - expect: {ptq-accuracy: {min: 88%, max: 92%}}
  - ask:
      question: What will 200 such steps do to that accuracy?
      choices: [Raise it, Leave it, Lower it]
      answer: 3
      why: They undo the clipping.
      wrong:
        1: The weights do adapt, but their grid grows coarser faster.
        2: The range does not stay where mse put it.
  - highlight: accuracy
  - train: 200
  - say: It falls to {qat-accuracy}. The scales have grown to {scale-change} of what mse chose.
  - highlight: accuracy
  - expect: {qat-accuracy: {max: 88%}, scale-change: {min: 150%}}

  - set: {observer: minmax}
  - challenge:
      task: Back to {ptq-accuracy}, and this time the scales cannot be learned. Set up a run that does well all the same. Submitting trains for 100 steps.
      goal: {qat-accuracy: {min: 92%}, model-bytes: {max: 2100}}
      allow: [observer, observe, bits, symmetric]
      then: [train: 100]
      hints:
        - It takes two changes. Start from a good range, and keep it.
        - Which observer clipped well, and which knob let training undo that?
      solution:
        - set: {observer: mse, observe: false}
  - highlight: accuracy
  - say: A good range, frozen, gives {qat-accuracy}. At eight bits, quantize after training. At two, the range matters most, and training wins back much of the rest.
  - highlight: accuracy
  - expect: {scale-change: {near: 100%, within: 0.01%}}
