version: 1
title: A language model
description: What fewer bits do to a model's text, and what perplexity and KL say.
terms: [token, perplexity, KL divergence, top-1 agreement]
settings: {view: language, bits: 8, axis: 0, windows: 1, new-tokens: 64, sensitivity: off, token: 7}
show: {knobs: [bits], metrics: []}
steps:
  - say: >-
      This small model tells fairy tales, a token at a time: a word, or a piece of one. On the right its
      weights have 8 bits, with a scale for each row. Both sides draw their tokens with the same dice.
    notes: Press i and let the room choose the opening words. The model has a million weights, so expect grammar and no sense.
  - spotlight: quantized
  - expect: {kl: {max: 0.0003}}
  - sweep: {setting: bits, to: 2, seconds: 3}
  - say: >-
      At two bits it falls apart, from the ▸ on. But a text is a poor measure. One changed token changes all that follows,
      so even a faithful copy soon tells another tale. We need a number.
  - spotlight: quantized
  - expect: {kl: {min: 1.5}}

  - show: {metrics: [perplexity, float-perplexity]}
  - say: >-
      Both models read a fixed text, and give each next token a chance; ✓ is the one that came. Perplexity says how unsure they are,
      as if they guessed among that many tokens. It is {float-perplexity} in float, and {perplexity} at two bits.
    notes: It is e to the mean loss. Guessing evenly among all of this model's tokens would give 1,024.
  - spotlight: predictions
  - expect: {float-perplexity: {near: 10.7, within: 0.1}, perplexity: {near: 52, within: 3}}

  - set: {bits: 5, axis: none}
  - ask:
      question: With five bits and just one scale for each layer, perplexity is {perplexity}, below the float model's {float-perplexity}. What does that show?
      choices: [The model got better, The model is unchanged, It was lucky on this text]
      answer: 3
      why: Only {scored-tokens} tokens were scored.
      wrong:
        1: Rounding knows nothing of fairy tales. It raised some chances and lowered others.
        2: An unchanged model would have the very same perplexity.
  - spotlight: quantized
  - expect: {perplexity: {max: 10.65}, scored-tokens: 127}
  - set: {windows: 11}
  - say: On the whole text, which is {scored-tokens} tokens, the luck runs out. Perplexity rises from {float-perplexity} to {perplexity}. Both depend on the text, so compare them only on the same one.
  - spotlight: quantized
  - expect: {perplexity: {min: 13.5}, float-perplexity: {max: 13.45}}
  - set: {windows: 1, token: 7}
  - show: {metrics: [kl]}
  - say: >-
      KL divergence leaves less to luck. It compares the two models' chances for every possible token, and not only the
      right one. It is 0 if they are the same, and any change raises it. Its mean over the text is {kl}.
    notes: KL measures change, and not quality. A copy with a KL of 0 is exactly as good or bad as the original.
  - spotlight: predictions
  - expect: {kl: {near: 0.033, within: 0.003}}

  - set: {bits: 4, axis: 0}
  - show: {metrics: [top1-agreement]}
  - say: >-
      Now four bits, with a scale for each row. The bar on each token is its KL; [ and ] pick one. Their mean is {kl}.
      Top-1 agreement is how often both have the same first choice: {top1-agreement}.
  - highlight: passage
  - expect: {kl: {near: 0.05, within: 0.003}, top1-agreement: {near: 81%, within: 3%}}
  - ask:
      question: The KL is {kl}. Like the MSE, it goes roughly with the square of small errors. What will it be at three bits?
      metric: kl
      within: 35%
      wrong:
        0.1: The errors double, and KL goes with their square.
        low: The step is a little over twice as wide. Square that.
        high: The step is only a little over twice as wide. Square that.
  - highlight: passage
  - set: {bits: 3}
  - say: >-
      Each bit less makes the KL four to five times as large, until the model breaks. The text may still pass at a glance,
      but top-1 agreement is down to {top1-agreement}.
  - highlight: passage
  - expect: {kl: {near: 0.254, within: 0.01}, top1-agreement: {near: 61%, within: 4%}}

  - show: {metrics: [language-size]}
  - challenge:
      task: Three bits gave a KL of 0.25. Work out the fewest bits that meet this goal. The texts will not tell you.
      goal: {kl: {max: 0.005}, language-size: {max: 50%}}
      allow: [bits]
      blind: true
      hints:
        - The KL has to fall 50 times.
        - Each bit divides it by a little over four. How many such steps make 50?
      solution:
        - sweep: {setting: bits, to: 6}
  - spotlight: quantized
  - say: >-
      Read the text to catch a disaster, and compare settings by KL. The ± is each score's uncertainty, from only
      {scored-tokens} tokens. For a real choice, run quantscope eval on a long text of the kind that you care about.
  - highlight: scores
  - expect: {kl: {near: 0.0025, within: 0.0003}}
