version: 1
title: Why don't my numbers match?
description: 127.5 against 127 and 128, ties, and the CPU against the GPU.
terms: [qmin, tie]
settings: {data: "[-1, -0.3, 0.2, 1]", bits: 8, symmetric: true, observer: minmax, view: observe}
show: {knobs: [bits, symmetric, observer], metrics: []}
steps:
  - ask:
      question: You check PyTorch by hand. The data runs from -1 to 1, and the symmetric codes from {qmin} to {qmax}. What is the scale?
      choices: [1/127, 1/127.5, 1/128]
      answer: 2
      why: The range of 2 is spread over 255 steps.
      wrong:
        1: Many toolkits do put the peak on the top code, but this observer does not.
        3: That would put -1 on the lowest code, but this observer does not.
    notes: Hardly anyone gets this right. The point is that each answer is some toolkit's rule.
  - spotlight: range
  - say: PyTorch's observers divide the peak by half of qmax − qmin, where qmin is the lowest code. That gives {scale}, and 1/127 would be 0.4 % more.
  - spotlight: formula
  - expect: {scale: {near: 0.00784314, within: 0.00000001}}

  - set: {symmetric: false, scale: 1, zero-point: 0, view: inspect, value: 1.5}
  - show: {knobs: [scale, zero-point, value]}
  - say: Now take an affine grid with a scale of 1. The value 1.5 is a tie, exactly half way between two levels. It becomes {y}.
  - spotlight: formula
  - expect: {y: 2}
  - ask:
      question: What does 2.5 become?
      metric: y
      within: 0.01
      wrong:
        3: School and C's round() say so, but PyTorch does not.
        low: It goes to one of its two neighbours, 2 and 3.
        high: It goes to one of its two neighbours, 2 and 3.
  - spotlight: formula
  - set: {value: 2.5}
  - say: Ties go to the even neighbour. Half of them go up and half down, so they add no bias.
  - spotlight: formula
  - expect: {y: 2}

  - ask:
      question: PyTorch rounds first, and adds the zero point then. With a zero point of 1, which code does 0.5 get?
      metric: code
      wrong:
        2: That comes of adding first, or of rounding the tie up.
        0: That is 0.5 rounded. The zero point is still to be added.
        low: Round 0.5 to its even neighbour, then add 1.
        high: Round 0.5 to its even neighbour, then add 1.
  - spotlight: formula
  - set: {zero-point: 1, value: 0.5}
  - say: So the order matters. A kernel that adds first has 1.5 to round, and stores {code-adding-first}.
  - spotlight: formula
  - expect: {code: 1, code-adding-first: 2}

  - ask:
      question: PyTorch multiplies by 1/scale, where you would divide by the scale. Can that change a code?
      choices: ["No, they are the same", "Yes, for most values", "Yes, near a tie"]
      answer: 3
      why: 1/scale is itself rounded to a float32.
      wrong:
        1: They are on paper. In float32 the last bit can differ.
        2: They differ in the seventh digit, which rounding nearly always hides.
  - spotlight: formula
  - set: {scale: 0.1, zero-point: 0, value: 1.55}
  - say: At a scale of 0.1, the value 1.55 gets the code {code}. Dividing gives {code-dividing}.
  - spotlight: formula
  - expect: {code: 16, code-dividing: 15}
  - say: >-
      Kernels for different devices can make these small choices differently. Then a CPU and a GPU differ by one
      code on a few values. quantscope makes them alike; with a GPU, c compares the two.
  - spotlight: formula

  - set: {data: "[-3.5, -1, 0.7, 3.5]", symmetric: true, observe: true, value: none, view: observe}
  - challenge:
      task: >-
        Another toolkit gives this tensor a symmetric grid with a scale of exactly 0.5. Work out which codes
        it uses, and give our grid the same.
      goal: {scale: 0.5}
      allow: [bits, qmin, qmax]
      hints:
        - The peak is 3.5/0.5 = 7 scales, so qmax − qmin must be 14.
        - Choose the bits first. Then one end has to lose a code.
      solution:
        - set: {bits: 4, qmin: -7}
  - spotlight: formula
  - say: That toolkit leaves out the code -8, which makes its scale 7 % larger. If scales differ a little, compare the grids and the rules. If a few codes differ by one, look for ties.
  - spotlight: formula
