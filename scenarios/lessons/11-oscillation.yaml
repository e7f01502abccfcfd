version: 1
title: Oscillating weights
description: Why a quantized weight may never settle.
terms: [latent weight, oscillation]
settings: {size: 4096, bits: 4, view: gradients, weight-target: 1, weight-rate: 0.1}
show: {knobs: [weight-target], metrics: []}
steps:
  - say: >-
      In training, each weight is kept as a float, the latent weight, and rounded on every forward pass.
      Follow a single one between two levels, 0 and 1. The rounding threshold is half way.
  - spotlight: weight
  - say: The loss is least when the rounded weight equals its target. That is 1 here, right on a level. So the weight flips up once, and rests.
  - spotlight: weight
  - expect: {flips: 1, upper-share: {min: 95%}}

  - ask:
      question: Now let the target be 0.8, which no level has. What will the rounded weight do?
      choices: ["Settle on 1, the nearest level", Settle on 0.8, Never settle]
      answer: 3
      why: Neither level has a gradient of 0.
      wrong:
        1: On 1 it is still 0.2 too high, so the gradient keeps pushing it down.
        2: Rounding only gives 0 or 1, and the loss sees nothing else.
  - spotlight: weight
  - set: {weight-target: 0.8}
  - say: >-
      It flips {flips} times in 100 steps, which is called oscillation. On 1 it is too high, and is pushed down.
      Once over the threshold it is 0, far too low, and is pushed back.
  - spotlight: weight
  - expect: {flips: {near: 40, within: 2}}
  - say: It spends {upper-share} of the time on the upper level, so its average is right. But a saved model has no average, only the level of the last step.
    notes: So two checkpoints a step apart can differ in accuracy, though training seems to have ended.
  - spotlight: weight
  - expect: {upper-share: {near: 80%, within: 2%}}

  - show: {knobs: [weight-rate]}
  - ask:
      question: The usual cure for a noisy weight is a lower learning rate. How many of the {flips} flips are left at a tenth of the rate?
      metric: flips
      within: 5
      wrong:
        low: The push down and the push back both shrink, so their rhythm stays.
        high: The push down and the push back both shrink, so their rhythm stays.
    notes: Most rooms say 4, or 0.
  - spotlight: weight
  - sweep: {setting: weight-rate, to: 0.01}
  - say: The latent weight swings less. But it hugs the threshold, where the least move flips the output by a whole level.
  - spotlight: weight
  - expect: {flips: {near: 40, within: 2}}

  - set: {weight-rate: 0.1}
  - ask:
      question: The rate is back at {weight-rate}. Which target makes the weight flip most?
      choices: [0.1, 0.5, 0.99]
      answer: 2
      why: Both levels are then equally wrong.
      wrong:
        1: That is near the level 0, which pushes only gently.
        3: That is so near the level 1 that the weight hardly leaves it.
  - spotlight: weight
  - sweep: {setting: weight-target, to: 0.5}
  - say: Half way, it flips {flips} times. The flips grow in proportion to the distance from the target to its nearest level.
  - spotlight: weight
  - expect: {flips: {min: 95}}

  - set: {weight-target: 0.8}
  - challenge:
      task: Back at {weight-target}, there are {flips} flips. Change one knob to halve them, with the weight mostly on the lower level.
      goal: {flips: {min: 17, max: 23}, upper-share: {max: 50%}}
      allow: [weight-rate, weight-target]
      changes: 1
      hints:
        - You have seen that the rate does not help.
        - A target 0.2 from a level gives 40 flips. How near to 0 must it be for 20?
      solution:
        - sweep: {setting: weight-target, to: 0.1}
  - spotlight: weight
  - say: The straight-through estimator makes weights hover at thresholds. So some training recipes freeze weights that flip often, or pull them toward a level.
  - spotlight: weight
