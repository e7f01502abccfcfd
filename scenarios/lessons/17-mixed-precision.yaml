version: 1
title: Mixed precision
description: Layers differ in what they can lose. Where does a bit buy the most?
terms: [sensitivity, mixed precision]
settings: {view: train, bits: 2, symmetric: true, observer: minmax}
show: {knobs: [bits, symmetric], metrics: [ptq-accuracy, model-bytes]}
steps:
  - say: Here is the last lesson's network. On symmetric 2-bit grids it reads {ptq-accuracy} of the digits. This time we will not train it.
  - spotlight: mistakes
  - expect: {ptq-accuracy: {min: 40%, max: 55%}}
  - set: {symmetric: false}
  - say: Affine grids fit the weights a little better, and give {ptq-accuracy}. We keep those from here on.
  - spotlight: mistakes
  - expect: {ptq-accuracy: {min: 55%, max: 65%}}

  - ask:
      question: Its three layers have 4,096, 2,048 and 320 weights. How can we tell which is most to blame?
      choices: [Count their weights, Quantize one at a time, Compare their scales]
      answer: 2
      why: Only the task can tell what an error costs.
      wrong:
        1: That tells what a layer's bits cost, and not what they buy.
        3: A scale tells how large the weights are, and not how much they matter.
  - spotlight: mistakes
  - say: >-
      What a layer costs when it alone is quantized is its sensitivity. At two bits, layer 1 leaves {layer-1-accuracy},
      against {layer-2-accuracy} and {layer-3-accuracy} for the others.
  - spotlight: sensitivity
  - expect: {layer-1-accuracy: {max: 70%}, layer-2-accuracy: {min: 85%}, layer-3-accuracy: {min: 85%}}

  - show: {knobs: [layer-1-bits, layer-2-bits, layer-3-bits]}
  - say: Mixed precision gives each layer a width of its own. Layer 3 is small, so its bits are cheap.
  - spotlight: sensitivity
  - ask:
      question: The network has {ptq-accuracy}. What will it have with eight bits in layer 3, and two in the others?
      metric: ptq-accuracy
      within: 7%
      wrong:
        low: More bits there do little harm.
        high: Layer 1 is still at two bits, and that alone leaves only {layer-1-accuracy}.
  - spotlight: sensitivity
  - sweep: {setting: layer-3-bits, to: 8}
  - say: It is even a little lower, by the luck of which errors cancel. A precise layer cannot restore what an earlier one has thrown away.
  - spotlight: sensitivity
  - expect: {ptq-accuracy: {max: 58%}}

  - set: {layer-3-bits: auto}
  - ask:
      question: Back to two bits, and {model-bytes}. How many bytes does a third bit in layer 1 add?
      answer: 512
      why: It has the most weights, so this is the dearest bit.
      wrong:
        4096: That is the number of bits. A byte holds eight.
        low: Each of its 4,096 weights gains a bit.
        high: Each of its 4,096 weights gains a bit.
  - spotlight: sensitivity
  - expect: {model-bytes: 2061}
  - set: {layer-1-bits: 3}
  - say: >-
      That bit lifts it to {ptq-accuracy}. Layers 2 and 3 would each leave about 90 % alone, and together they do worse.
      The table ranks the layers, but only a run of the whole network judges a mix.
  - highlight: sensitivity
  - expect: {layer-2-accuracy: {near: 90%, within: 2.5%}, layer-3-accuracy: {near: 90%, within: 2.5%}, ptq-accuracy: {min: 77%, max: 84%}, model-bytes: 2573}

  - set: {layer-1-bits: auto, bits: 3}
  - expect: {ptq-accuracy: {max: 96%}}
  - set: {bits: 4}
  - challenge:
      task: Four bits everywhere are too large, and three lose too much. Find a mix that meets both goals.
      goal: {ptq-accuracy: {min: 96.5%}, model-bytes: {max: 3000}}
      allow: [bits, layer-1-bits, layer-2-bits, layer-3-bits]
      hints:
        - The bytes are in layers 1 and 2. How low can those go, by the table?
        - Three bits everywhere comes close. Which layer's next bit costs only 40 bytes?
      solution:
        - set: {layer-1-bits: 3, layer-2-bits: 3, layer-3-bits: 4}
  - spotlight: sensitivity
  - say: Give each large layer the fewest bits that it can bear, and be generous with the small ones. Then measure the whole, with care. A point of accuracy is only four of our 360 digits.
    notes: Another seed prefers another mix. Try :seed 2.
  - highlight: sensitivity
