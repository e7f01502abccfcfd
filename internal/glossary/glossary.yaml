# A term is found in any case, with a hyphen for a space, and with a final s.
# `also` has its other spellings, and `means` one or two plain sentences.
# The course takes a term with `assumed: true` as known; it introduces all the others.

- topic: Networks
  terms:
    - term: tensor
      assumed: true
      means: An array of numbers with any number of axes, such as a vector or a matrix.
    - term: weight
      assumed: true
      means: A number that a network has learned. A layer multiplies its input by a matrix of them.
    - term: activation
      assumed: true
      means: A number that passes from one layer to the next. Unlike a weight, it changes with every input.
    - term: ReLU
      assumed: true
      means: The function max(0, x), applied between layers. What comes out is never negative, and often exactly 0.
    - term: batch
      also: [batches]
      assumed: true
      means: The values that arrive together, in one step of training or of a stream.
    - term: loss
      assumed: true
      means: The number that training makes smaller, such as the squared error.
    - term: gradient
      assumed: true
      means: How fast the loss changes with each parameter. Training moves the parameters against it.
    - term: learning rate
      assumed: true
      means: The factor that sets how far each step of training moves a parameter.
    - term: SGD
      also: [gradient descent]
      assumed: true
      means: Stochastic gradient descent. Each step moves a parameter by its gradient times the learning rate.
    - term: Adam
      assumed: true
      means: An optimizer that divides each gradient by its own typical size, so that a steady gradient makes steps about as long as the learning rate.
    - term: checkpoint
      assumed: true
      means: A file or a folder that holds a model's tensors by name.
    - term: log scale
      also: [logarithmic scale, log-counts]
      assumed: true
      means: An axis on which each equal distance multiplies by the same factor, so that rare values show beside common ones.
    - term: held-out
      means: Kept apart from the data that something was fitted to, so that it can judge the fit fairly.
    - term: memory bandwidth
      also: [bandwidth]
      means: The bytes a second that a processor can fetch from memory. A large model often waits for its weights, so smaller weights run faster.

- topic: The grid
  terms:
    - term: quantization
      also: [quantize, quantized, quantizing, quantizer]
      means: Replacing each number by the nearest of a few levels, so that it can be stored in fewer bits.
    - term: level
      means: One of the values that a quantized number can take. With b bits there are at most 2^b of them.
    - term: grid
      means: All the levels together. On an integer grid they are evenly spaced.
    - term: code
      means: The small whole number that is stored in place of a value. It names a level.
    - term: scale
      also: [step size]
      means: The factor that turns a code into a value, and so the gap between the levels of an integer grid. A smaller one rounds more finely, but covers less.
    - term: zero point
      means: The code that stands for 0. A code q reads back as (q - zero point) times the scale.
    - term: qmin
      means: The least code of a grid, such as 0 or -128 at eight bits.
    - term: qmax
      means: The greatest code of a grid, such as 255 or 127 at eight bits.
    - term: affine
      also: [asymmetric]
      means: Of a grid that runs from the bottom of the range to its top, with whatever zero point that needs.
    - term: symmetric
      means: Of a grid that is centred on 0, so that its zero point is fixed. Data of one sign leaves half of its codes unused.
    - term: signed
      also: [unsigned]
      means: Signed codes run from a negative number, as in -8 to 7, and unsigned ones from 0, as in 0 to 15. The levels can be the same either way.
    - term: dequantize
      also: [dequantized, dequantizing, dequantization]
      means: To turn codes back into the floats that they stand for. What rounding lost stays lost.
    - term: fake quantization
      also: [fake-quant, fake-quantize, fake-quantized, fake quantizer, FakeQuantize]
      means: Quantizing and at once dequantizing. The result is still a float, but has the error that the stored code would have.
    - term: tie
      means: A value exactly half way between two levels. PyTorch rounds it to the even multiple of the scale.

- topic: Error
  terms:
    - term: clipping
      also: [clip, clipped]
      means: A value beyond the grid takes the level at its end, however far away that is. "Clipped" is the share of such values.
    - term: flushed
      also: [flush, flushes]
      means: Of a value that was not zero, but is rounded to zero.
    - term: wiped
      means: Of a row or a channel whose values have all become zero.
    - term: MSE
      also: [mean squared error]
      means: Mean squared error, the average of (output - input) squared. The mse observer picks the range that makes it least.
    - term: SQNR
      also: [signal-to-quantization-noise ratio, SNR]
      means: Signal-to-quantization-noise ratio, the data's mean square over the error's, in decibels. Higher is better, and one more bit adds about 6 dB.
    - term: dB
      also: [decibel]
      means: Decibels, a ratio of two mean squares on a log scale. 10 dB is ten times, 20 dB a hundred times, and 6 dB about four times.
    - term: RMS
      also: [root mean square]
      means: Root mean square, a measure of the typical size of a tensor's values.
    - term: outlier
      means: A value far larger than nearly all the others. A grid that stretches to cover it is too coarse for the rest.
    - term: pin
      also: [pinned]
      means: A result that the lab keeps, so that each number shows its change against it. The key p makes one.

- topic: Observers
  terms:
    - term: observer
      means: What watches the batches go by and picks the range that the grid is to cover. The scale and the zero point follow from that range.
    - term: calibration
      also: [calibrate, calibrated, calibrating]
      means: Running sample inputs through a model, to learn the ranges or other statistics of its activations.
    - term: minmax
      means: The observer that keeps the least and the greatest value that it has ever seen.
    - term: moving average
      means: An observer whose range moves a fixed share of the way to each batch's extremes, and so forgets old ones.
    - term: averaging constant
      means: The share of the way that a moving average moves at each batch. PyTorch's default is 0.01.
    - term: half-life
      also: [half-lives]
      means: The number of batches in which a moving average goes half way to a new value, about 0.7 over the averaging constant.
    - term: percentile
      means: The value below which a given share of the data lies. The observer of that name keeps such a share inside the range, and clips the rest.
    - term: histogram observer
      means: PyTorch's observer that counts values in bins, and trims the tails for as long as the squared error falls.
    - term: entropy observer
      means: The observer that picks the range whose quantized distribution is nearest to the data's, by KL divergence.
    - term: fused observer
      also: [fused operator]
      means: PyTorch's moving average and fake quantization in one operator. It derives the scale and the zero point by slightly other rules than the Python observers.
    - term: drift
      also: [drifting]
      means: A slow change in the data from batch to batch, as when the layers before it are being trained.
    - term: freeze
      also: [frozen, freezing]
      means: To stop something from changing. A frozen observer keeps its range, whatever data comes.

- topic: Many scales
  terms:
    - term: per-tensor
      means: With one scale and one zero point for the whole tensor.
    - term: channel
      also: [per-channel]
      means: One index of a tensor's axis, such as the row of weights that makes one output. Per channel, each has a scale of its own.
    - term: group
      also: [per-group]
      means: A run of neighbouring values in a row, often 32 to 128, that has a scale of its own.
    - term: granularity
      means: How many values share a scale, from the whole tensor down to a small group.
    - term: bits a value
      also: [bits per value, bits per weight, bpw]
      means: The storage for each value, with its share of the scales and the zero points counted in.
    - term: median row
      also: [median channel]
      means: The middle row, when a tensor's rows are ranked by SQNR. It shows harm that a few large rows hide in the total.
    - term: shoot-out
      means: The lab's comparison of many ways to quantize one tensor, each with its error and its size.

- topic: Formats
  terms:
    - term: float32
      also: [fp32]
      assumed: true
      means: The usual floating-point number, with a sign, 8 bits of exponent and 23 of mantissa. It holds about seven digits.
    - term: exponent
      means: The bits of a float that give its power of two. More of them reach larger and smaller numbers.
    - term: mantissa
      means: The bits of a float that give its digits. Each one more halves the rounding error.
    - term: fp16
      also: [float16, half precision]
      means: A 16-bit float with 5 bits of exponent and 10 of mantissa. It holds about three digits, and ends at 65,504.
    - term: bf16
      also: [bfloat16]
      means: A 16-bit float with 8 bits of exponent and 7 of mantissa. It reaches as far as float32, with between two and three digits.
    - term: FP8
      also: [fp8-e4m3, fp8-e5m2, e4m3, e5m2]
      means: An 8-bit float. e4m3 has 4 bits of exponent and 3 of mantissa and ends at 448; e5m2 has 5 and 2, and ends at 57,344.
    - term: block format
      means: A format that cuts a tensor into short blocks, and stores each as a scale and a few bits for every value.
    - term: absmax
      means: The greatest magnitude in a set of values. Most block formats take their scale from it.
    - term: GGUF
      means: The file format of llama.cpp, a program that runs language models. It holds weights in block formats such as q4_0.
    - term: q4_0
      means: GGUF's format of 32 four-bit codes that share a 16-bit scale, which makes 4.5 bits a value.
    - term: q8_0
      means: GGUF's format of 32 eight-bit codes that share a 16-bit scale, which makes 8.5 bits a value.
    - term: nf4
      also: [NormalFloat]
      means: A 4-bit format whose 16 levels crowd near zero, as a bell curve's values do. Each 64 values share a scale.
    - term: QLoRA
      means: A way to fine-tune a model whose weights stay fixed in nf4, by training small matrices beside them.
    - term: FP4
      also: [e2m1]
      means: A 4-bit float, whose values are 0, 0.5, 1, 1.5, 2, 3, 4 and 6, with either sign.
    - term: mxfp4
      means: A format of 32 four-bit floats that share a power of two as their scale, which makes 4.25 bits a value.
    - term: nvfp4
      means: NVIDIA's format of 16 four-bit floats that share an 8-bit float as their scale, which makes 4.5 bits a value. One more scale serves the whole tensor.
    - term: K-quant
      also: [q2_k, q3_k, q4_k, q5_k, q6_k]
      means: GGUF's formats q2_k to q6_k. Each 16 or 32 values have a scale, and those scales are themselves quantized.
    - term: super-block
      means: The 256 values of a K-quant that share a 16-bit scale for their quantized scales.
    - term: sub-block
      means: The 16 or 32 values inside a super-block that share one quantized scale, and in some K-quants a minimum.
    - term: Q4_K_M
      means: Not a format but a recipe of llama.cpp's. Most weights get q4_k, and some that matter more get q6_k.
    - term: importance matrix
      also: [imatrix]
      means: The mean square of each input channel of a layer, from calibration. It tells a quantizer which columns' errors cost the most.

- topic: Integer arithmetic
  terms:
    - term: saturate
      also: [saturated, saturating, saturation]
      means: To stop at the largest or the smallest number that fits, instead of wrapping around.
    - term: accumulator
      means: The wide integer, usually of 32 bits, in which a matrix product adds up its products of codes.
    - term: requantization
      also: [requantize, requantized, requantizing]
      means: Turning an accumulator's sum into a code of the output's grid. It is multiplied by the two inputs' scales over the output's, and rounded, and the zero point is added.
    - term: reduce-range
      means: Using only half of the codes, so that older x86 instructions can add two 8-bit products within 16 bits.
    - term: VNNI
      means: Newer x86 instructions that add 8-bit products straight into 32 bits, and so need no reduce-range.

- topic: Training
  terms:
    - term: PTQ
      also: [post-training quantization, post-training]
      means: Post-training quantization. A finished model is quantized with no more training, and at most some calibration.
    - term: QAT
      also: [quantization-aware training]
      means: Quantization-aware training. The model trains with fake quantization inside it, and so adapts to its grid.
    - term: STE
      also: [straight-through estimator, straight-through]
      means: Straight-through estimator. Rounding has a slope of 0 almost everywhere, so the backward pass pretends that it is 1, wherever the value was not clipped.
    - term: LSQ
      also: [learned step size quantization]
      means: Learned Step Size Quantization. The scale is a parameter with a gradient, and is trained like a weight.
    - term: learnable
      means: PyTorch's rule that gives both the scale and the zero point a gradient. A value counts as clipped only if it rounds to beyond the grid.
    - term: learnable-2020
      means: The earlier form of PyTorch's learnable rule. For the parameters' gradients, a value on either end level counts as clipped too.
    - term: gradient factor
      also: [grad-factor]
      means: A multiplier that shrinks the scale's gradient, which is a sum over all the values. LSQ takes 1/sqrt(N*qmax) for N values.
    - term: latent weight
      means: The float that training keeps and updates. It is rounded anew for every forward pass.
    - term: oscillation
      also: [oscillate, oscillating]
      means: A latent weight crossing the threshold between two levels again and again, because its best value lies between them.
    - term: mixed precision
      means: Giving different layers different widths or formats, so that the bits go where they buy the most.
    - term: sensitivity
      means: The harm that quantizing one layer does while all the others stay in float.

- topic: Language models
  terms:
    - term: token
      also: [tokenizer]
      means: A word or a piece of one. A tokenizer cuts text into tokens, and a language model predicts the next from those before it.
    - term: context window
      also: [context length]
      means: The run of tokens that a model reads at once.
    - term: logit
      means: A model's raw score for one possible next token. Probabilities are in proportion to e raised to these scores.
    - term: perplexity
      means: How unsure a model is of a text's next token, as if it chose among that many equally likely ones. Lower is better.
    - term: KL divergence
      also: [KL, Kullback-Leibler divergence]
      means: How far one set of probabilities is from another, here the quantized model's from the float model's. It is 0 only if they are the same.
    - term: nat
      means: The unit of KL divergence when the logarithm is the natural one. One nat is about 1.44 bits.
    - term: top-1 agreement
      also: [top-1]
      means: The share of the places in a text where two models think the same next token the most likely.
    - term: transformer block
      means: One of a language model's repeated stages, which is attention followed by an MLP.
    - term: attention
      means: The part of a transformer block in which each token draws on the tokens before it.
    - term: MLP
      means: Multi-layer perceptron. In a transformer block, the two or three large matrices that work on each token by itself.
    - term: embedding
      means: The table that gives each token its vector of numbers, at the start of a model.
    - term: output head
      also: [lm_head]
      means: A model's last matrix, which turns a token's vector into logits.
    - term: residual stream
      means: The vector that each token carries through a model. Every block adds to it, errors included.
    - term: KV cache
      also: [kv-bits]
      means: The keys and values that attention keeps for every earlier token. It grows with the text, and can outgrow the weights.
    - term: W4A16
      also: [W8A8, W4A8, W4A4, W8A16]
      means: The bits of the weights, W, and of the activations, A. W4A16 saves memory, and W8A8 also lets the products run in 8-bit arithmetic.
    - term: dynamic quantization
      also: [dynamic scale, per-token]
      means: Working out the activations' scale as the model runs, usually one for each token.
    - term: static quantization
      also: [static scale]
      means: Fixing the activations' scale beforehand, by calibration. It is cheaper to run, but cannot adapt to an unusual input.
    - term: outlier channel
      means: An input channel of a layer whose activations are far larger than the other channels', for most tokens.

- topic: Remedies
  terms:
    - term: RTN
      also: [round-to-nearest]
      means: Round to nearest. Each weight takes its nearest level, with no regard for the others or for the layer's inputs.
    - term: output error
      also: [output SQNR]
      means: The error in what a layer computes from real inputs. It usually foretells harm better than the error in the weights does.
    - term: GPTQ
      means: A method that rounds a weight matrix a column at a time, and adjusts the columns that remain to make up for each error in the layer's output.
    - term: Hessian
      means: In GPTQ, the matrix of summed products of a layer's input channels, pair by pair. It says how errors in the weights add up in the output.
    - term: damping
      also: [dampening]
      means: A small amount added to the Hessian's diagonal, so that it can be inverted even with few samples.
    - term: dead channel
      means: An input channel that is 0 in every sample, so that nothing is known of what its column of weights does.
    - term: act-order
      also: [activation order]
      means: Letting GPTQ round the columns with the largest inputs first, while the most columns are left to make up for them.
    - term: salient channel
      also: [salient]
      means: An input channel with large activations, so that errors in its column of weights matter the most.
    - term: AWQ
      also: [activation-aware weight quantization]
      means: Activation-aware weight quantization. It enlarges the weights of salient channels before rounding, and shrinks their inputs to match.
    - term: SmoothQuant
      also: [smoothing]
      means: A method that divides each input channel by a factor and multiplies its weights by the same. The output is unchanged, and the activations are easier to quantize.
    - term: migration strength
      also: [alpha, α]
      means: The power, from 0 to 1, that says how much of the activations' unevenness SmoothQuant or AWQ moves into the weights.
    - term: Hadamard rotation
      also: [Hadamard, rotation]
      means: Mixing a layer's input channels by sums and differences, and its weights to match. The output is unchanged, but an outlier is spread thinly over many channels.
