version: 1
title: Why quantize?
description: What a model's numbers cost in memory and time, and what fewer bits can hold.
terms: [memory bandwidth, exponent, mantissa, bf16, fp16, FP8, scale, quantization, level, PTQ]
# The 448 makes FP8's multiplier exactly 1.
settings: {data: "[3.3, 99, 448]", format: fp8-e4m3, fake-quant: false, view: inspect}
show: {knobs: [], metrics: []}
steps:
  - say: >-
      A model is mostly numbers, its weights. Row x is one weight, 3.3, as a float32: 32 bits, or 4 bytes.
      This course is about making do with fewer. Space goes on, and backspace goes back.
    notes: Ask who has had a model fail to fit on a GPU.
  - spotlight: bits
  - expect: {x: {near: 3.3, within: 0.000001}}

  - ask:
      question: A language model has 7 billion weights. How many gigabytes do they take as float32?
      answer: 28
      within: 2
      why: That is more than most laptops have.
      wrong:
        224: Those are gigabits. Eight bits make a byte.
        7: That would be one byte a weight, and a float32 takes four.
        low: Each weight takes 4 bytes, and a gigabyte is a billion bytes.
        high: Each weight takes 4 bytes, and a gigabyte is a billion bytes.
  - spotlight: bits

  - say: >-
      Size also costs time. For each word that it writes, such a model reads all its weights. So its speed
      is limited by memory bandwidth: the bytes a second that the processor can fetch.
    notes: This holds for one user at a time. A server that batches many requests can be limited by arithmetic instead.
  - spotlight: bits
  - ask:
      question: At 56 GB a second, 28 GB of weights allow 2 words a second. How many do they allow at 4 bits a weight?
      answer: 16
      why: An eighth of the bytes arrive in an eighth of the time.
      wrong:
        8: That is for 8 bits a weight. From 32 bits to 4 is 8 times fewer.
        2: The bytes a second stay the same, but each word needs fewer of them.
        low: The weights shrink from 28 GB to 3.5 GB.
        high: The weights shrink from 28 GB to 3.5 GB.
  - spotlight: bits

  - say: >-
      Which bits can go? Row x has three parts. The first bit is the sign. The 8 bits of the exponent pick a
      power of two, here 2. The 23 of the mantissa give the digits that multiply it, here 1.65.
  - spotlight: bits
  - say: >-
      There are two common floats of 16 bits. bf16 keeps all 8 bits of the exponent, and 7 of the mantissa: it
      stores 3.3 as 3.297. fp16 keeps 5 and 10, and stores it as 3.301.
    notes: Cover the right half of row x with your hand. Rounding aside, what is left is bf16.
  - spotlight: bits
  - ask:
      question: bf16 has 8 bits of exponent, and fp16 has 5. Which of them reaches 100,000?
      choices: [Only fp16, Only bf16, Both, Neither]
      answer: 2
      why: The exponent sets the reach, and the mantissa the digits.
      wrong:
        1: fp16 has more digits, but it ends at 65,504.
        3: With 5 bits of exponent, fp16 ends at 65,504.
        4: bf16 has float32's exponent, so it reaches past 10^38.
  - spotlight: bits

  - set: {fake-quant: true}
  - say: >-
      Row q is the same weight in FP8, a float of one byte. This kind has 4 bits of exponent and 3 of mantissa,
      and stores 3.3 as {y}. It ends at 448, so a tensor brings one multiplier, its scale s. Here that is {scale}.
  - spotlight: bits
  - expect: {y: 3.25, scale: 1, grid-max: 448}
  - ask:
      question: Three bits of mantissa make 8 steps from each power of two to the next. From 2 to 4, a step is 0.25. How wide is one from 64 to 128?
      answer: 8
      wrong:
        0.25: A float's steps grow with the number.
        low: Eight steps have to cover the 64 from one to the other.
        high: Eight steps have to cover the 64 from one to the other.
  - spotlight: bits
  - set: {index: 1}
  - say: >-
      So 99 is stored as {y}. To quantize is to round each value v to one of a few levels, as this staircase
      does, so that it fits in fewer bits. It saves memory and time, and every number comes back a little wrong.
  - spotlight: rounding
  - expect: {x: 99, y: 96}

  - set: {view: train, format: int, bits: 8, symmetric: true, observer: minmax, activations: false}
  - show: {knobs: [bits], metrics: [model-bytes]}
  - say: >-
      Does that matter? In float32, this small network reads {float-accuracy} of handwritten digits right. In the second
      row its finished weights are rounded to 8 bits: post-training quantization. It is as good, and {compression} smaller.
    notes: A few tenths of a point are one test digit, and so luck.
  - spotlight: networks
  - expect: {float-accuracy: {min: 96%}, ptq-drop: {near: 0, within: 0.01}, compression: {near: 3.8, within: 0.05}}
  - ask:
      question: Four bits leave only 16 values for each layer's weights. How many digits will the network get right?
      choices: [About 10 %, About 50 %, About 80 %, Over 95 %]
      answer: 4
      wrong:
        1: That would be guessing. The weights keep their rough sizes.
        2: It takes fewer bits than four to do such harm.
        3: The errors go both ways, and much of them cancels in a layer's sums.
  - spotlight: networks
  - set: {bits: 4}
  - say: >-
      It gets {ptq-accuracy}, from {model-bytes}. Networks bear a lot of rounding, up to a point. The third row waits for
      a later lesson, on training. Next you turn the knob yourself, and see which digits that costs.
  - spotlight: networks
  - expect: {ptq-accuracy: {min: 95%}, model-bytes: 3668}

  - set: {bits: 8}
  - challenge:
      task: >-
        A chip has 3,000 bytes for this network: 6,464 weights, and 436 bytes of other numbers. Work out the
        most bits a weight that fit. Turn the bits knob to that, and submit with space.
      goal: {model-bytes: {max: 3000}, ptq-accuracy: {min: 85%}}
      allow: [bits]
      blind: true
      hints:
        - The weights can have 2,564 bytes, and a byte is 8 bits.
        - Divide 20,512 bits by 6,464 weights, and round down.
      solution:
        - set: {bits: 3}
    notes: Afterwards turn down to 2 bits, where about half of the digits are lost.
  - spotlight: mistakes
  - say: Fewer bits make a model smaller and faster, and at some point worse. The rest of this course is about moving that point.
  - spotlight: networks
  - expect: {model-bytes: 2860}
