version: 1
title: Activations and the KV cache
description: W4A16 against W8A8, static scales against dynamic ones, and the cache.
terms: [W4A16, dynamic quantization, static quantization, outlier channel, KV cache]
settings: {view: language, bits: 4, axis: 0, windows: 1, new-tokens: 48, sensitivity: off}
show: {knobs: [bits, activation-bits], metrics: [kl, language-size]}
steps:
  - say: >-
      So far only the weights were quantized. This is called W4A16: weights of 4 bits, and activations left as floats,
      usually of 16. The model shrinks to {language-size}, but its products are still done in float.
    notes: The activations here are float32, which differs little from 16 bits.
  - highlight: passage
  - expect: {kl: {near: 0.05, within: 0.003}}
  - set: {activation-bits: 8, bits: 8}
  - show: {knobs: [activation-scale]}
  - say: >-
      W8A8 rounds each layer's input too, so the products can run in fast 8-bit arithmetic. Each token gets a scale of its
      own as the model runs, which is dynamic quantization. The KL is only {kl}.
  - highlight: passage
  - expect: {kl: {near: 0.0007, within: 0.0002}}
  - ask:
      question: A large model writes for one user, and fetches all its weights for each token. The arithmetic waits for memory. Which writes faster?
      choices: [W8A8, W4A16, Both the same]
      answer: 2
      why: It fetches half the bytes. W8A8 wins when many tokens share each fetch.
      wrong:
        1: Its arithmetic is faster, but here the arithmetic is waiting.
        3: The time goes with the bytes of the weights, and those differ.
  - highlight: passage

  - ask:
      question: Finding a scale for each token takes time, and some chips cannot. What will one fixed scale for each layer's input do to the KL of {kl}?
      choices: [Lower it, Hardly change it, Raise it several times]
      answer: 3
      why: That scale must cover the largest value of any token.
      wrong:
        1: One range for all the tokens is wider than most of them need.
        2: That would hold if all tokens had about the same range.
  - highlight: passage
  - set: {activation-scale: static}
  - say: That is static quantization. An observer finds each range beforehand, on a calibration text. The KL is {kl}. Next, a look at one layer's input.
  - highlight: passage
  - expect: {kl: {near: 0.0053, within: 0.0012}}

  - open-inputs: layers.1.self_attn.v_proj
  - say: >-
      Here is the range of each input channel of block 1's v. One is three times the median. Such an outlier channel sets
      the scale, static or not, and the others get fewer levels. In large models it can be 100 times.
    notes: In the Language view, X opens the inputs of any layer on the map.
  - spotlight: ranges

  - set: {view: language, bits: 4, activation-bits: none, activation-scale: token}
  - say: >-
      One more thing takes room. Attention keeps the outputs of k and v for every earlier token, in the KV cache.
      In this model that is 512 numbers a token, or 1 kB at 16 bits.
  - highlight: scores
  - expect: {language-bytes: 783616}
  - ask:
      question: At four bits the model takes 784 kB. Each user has a cache of their own, of 256 tokens at 1 kB. How many users' caches take as much?
      answer: 3
      within: 0.2
      why: Real models serve far longer texts, to far more users.
      wrong:
        784: That is the number of tokens. Each user has 256.
        low: Divide 784 kB by 256 kB.
        high: Divide 784 kB by 256 kB.
  - highlight: scores
  - set: {kv-bits: 4, bits: 8}
  - show: {knobs: [kv-bits]}
  - say: >-
      So the cache is quantized too. With 8-bit weights and a 4-bit cache, the KL is {kl}. The size shown here
      counts only the weights. Turn kv-bits: eight are almost free, and two do great harm.
  - highlight: passage
  - expect: {kl: {near: 0.018, within: 0.004}}

  - set: {activation-bits: 6, activation-scale: static, kv-bits: 6}
  - challenge:
      task: A chip has only static 6-bit activations. Change one setting to meet the goal. First ask where most of the error comes from.
      goal: {kl: {max: 0.055}}
      allow: [bits, kv-bits, observer]
      changes: 1
      hints:
        - The weights and the cache cost about 0.001 together, so more bits there cannot help.
        - A few outliers set each static range. Which observers clip them?
      solution:
        - set: {observer: percentile}
  - highlight: passage
  - say: >-
      Quantize weights to save memory, activations to speed up the arithmetic, and the cache for long texts. Activations are
      the hardest, because of their outliers. Clipping is one cure, and the next chapter has others.
  - highlight: passage
