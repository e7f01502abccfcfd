version: 1
title: A matrix product in integers
description: One layer by hand, from codes to codes, with zero points, the 32-bit sum and requantization.
terms: [accumulator, requantization]
settings: {data: "[1, -0.5, 3]", bits: 8, scale: 0.1, zero-point: 20, view: inspect}
show: {knobs: [scale, zero-point, bits], metrics: []}
steps:
  - say: >-
      A layer can run on codes alone, and we will do it by hand. Here are its three inputs. With a scale of {scale}
      and a zero point of {zero-point}, their codes are 30, 15 and 50.
    notes: Write both rows of codes on the board, with their scales. Everyone needs paper.
  - spotlight: table
  - expect: {code: 30}
  - set: {data: "[0.4, -0.2, 0.1]", symmetric: true, scale: 0.01, zero-point: 0}
  - say: >-
      Here is one row of its weights, on a symmetric grid with a scale of {scale}. In floats, the output is
      1 × 0.4 + (-0.5) × (-0.2) + 3 × 0.1 = 0.8, and the integers have to match that. The tiny errors here are float32's own.
  - spotlight: table
  - expect: {code: 40}

  - ask:
      question: The inputs' codes are 30, 15 and 50. Take their zero point, 20, off each. Multiply by the weights' codes in the table, and add up. What is the sum?
      answer: 800
      wrong:
        1400: That leaves the zero point in. The inputs count as 10, -5 and 30.
        600: The second product is -5 × -20, which is positive.
        0.8: That is the float. Multiply the codes.
        low: It is 10 × 40 + (-5) × (-20) + 30 × 10.
        high: It is 10 × 40 + (-5) × (-20) + 30 × 10.
  - spotlight: table
  - ask:
      question: The inputs' scale is 0.1, and the weights' is 0.01. What is one unit of that sum worth?
      choices: ["0.11", "0.1", "0.01", "0.001"]
      answer: 4
      wrong:
        1: The codes were multiplied, so their scales multiply too.
        2: That is the inputs' scale alone, and each product has both.
        3: That is the weights' scale alone, and each product has both.
  - spotlight: table
  - set: {data: "[0.4, 0.1, 0.3, 0.8]", bits: 16, scale: 0.001, zero-point: 0, index: 3}
  - say: >-
      Here are the three products and their sum, as codes with the scale {scale}. The sum, {code}, reads back as {y}.
      It has outgrown a byte, so it is kept in a wider integer, the accumulator.
  - spotlight: table
  - expect: {code: 800, y: {near: 0.8, within: 0.000001}}

  - ask:
      question: Sixteen bits hold this sum. A real row has 4,096 products, each up to 255 × 127. What is the narrowest accumulator that is safe?
      choices: [16 bits, 24 bits, 32 bits, 64 bits]
      answer: 3
      why: The sum can reach 133 million, and an int32 holds 2 billion.
      wrong:
        1: Those end at 32,767, and one product can nearly fill them.
        2: Those end at about 8 million, or 259 such products.
        4: Those are safe, but twice as wide as is needed.
  - spotlight: table

  - set: {data: "[0.4, -0.2, 0.1]", bits: 8, scale: 0.01, zero-point: 0, index: 0}
  - ask:
      question: Fast code leaves the zero point in, gets 1,400, and then takes off 600. That is the zero point, 20, times what?
      choices: [The weights' codes added up, The inputs' codes added up, The largest of the weights' codes]
      answer: 1
      wrong:
        2: Those make 95. The extra 20 in each input was multiplied by a weight.
        3: That is 40. Every weight met an extra 20, not just the largest.
  - spotlight: table
  - say: >-
      40 − 20 + 10 is known before any input comes, so this correction is nearly free. A zero point on the weights
      would need the sum of each new input too. That is why they are usually symmetric.
    notes: The bias is stored as an int32 with the accumulator's scale, and the correction is folded into it.
  - spotlight: table

  - set: {data: "[0, 0]", symmetric: false, scale: 0.03, zero-point: 5}
  - say: >-
      The next layer wants bytes again, on a grid of its own. Requantization takes the sum there: multiply by the
      sum's scale over the new one, round, and add the new zero point. These two cells wait for our outputs.
    notes: Integer hardware does that multiplication with a fixed-point number and a shift.
  - spotlight: table
  - ask:
      question: The sum is 800, with a scale of 0.001. The output has the scale {scale} and the zero point {zero-point}. Which code does it get?
      metric: code
      wrong:
        27: Now add the output's zero point.
        31: 26.67 rounds up.
        low: 0.001 over 0.03 is 1/30. Multiply by that, round, and add 5.
        high: 0.001 over 0.03 is 1/30. Multiply by that, round, and add 5.
  - spotlight: table
  - assign: 0.8
  - say: The code is {code}, which stands for {y}. The products and their sum were exact, so this is the only rounding inside the layer.
  - spotlight: table
  - expect: {code: 32, y: {near: 0.81, within: 0.000001}}

  - set: {index: 1}
  - ask:
      question: Now the second row, on your own. Its weights' codes are -10, 30 and 20. The inputs' are still 30, 15 and 50, with the zero point 20. Which code comes out?
      metric: code
      wrong:
        350: That is the sum. Divide by 30, round, and add 5.
        12: Now add the output's zero point.
        43: Take the inputs' zero point off first.
        low: The sum is -100 − 150 + 600. Divide by 30, round, and add 5.
        high: The sum is -100 − 150 + 600. Divide by 30, round, and add 5.
  - spotlight: table
  - assign: 0.35
  - say: The sum is 350, and its code {code}. A matrix product is just this, once for each row.
  - spotlight: table
  - expect: {code: 17}

  - challenge:
      task: >-
        Over many inputs, the first row's sum runs from -500 to 4,600, before its correction of 600. Its scale is 0.001.
        Work out the output's scale and zero point, so that 0 to 255 just cover it.
      goal: {clipped: 0, sqnr-db: {min: 50}}
      allow: [scale, zero-point]
      blind: true
      then:
        - set: {data: "[-1.1, -0.737, -0.214, 0.35, 0.8, 1.263, 1.688, 2.141, 2.579, 3.012, 3.466, 4]"}
      hints:
        - Take off the 600 and multiply by 0.001, to get the least and the greatest output.
        - They are -1.1 and 4. The 255 gaps have to span that, and code 0 has to stand for -1.1.
      solution:
        - set: {scale: 0.02, zero-point: 55}
  - spotlight: table
  - say: Multiply the codes, add them up in 32 bits, correct for the zero point, and requantize. Bytes go in, and bytes come out.
  - spotlight: table
  - expect: {grid-min: {near: -1.1, within: 0.0001}, grid-max: {near: 4, within: 0.0001}}
