"""Trains the built-in language model and its tokenizer, and saves them as a Hugging Face folder.

    python scripts/train_story_model.py BOOKS internal/nn/story/model

BOOKS is a folder of .txt files with a paragraph a line: ten of Andrew Lang's Fairy Books
(Project Gutenberg 503, 540, 640, 2435, 3027, 3282, 3454, 5615, 6746 and 7277), without
Gutenberg's own text. It needs torch, transformers and tokenizers, and is meant for a GPU.
"""

import argparse
import math
from pathlib import Path

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import LlamaConfig, LlamaForCausalLM

VOCABULARY = 1024
CONTEXT = 256
BATCH = 64
PEAK_RATE = 4e-3
WARM_UP = 100
HELD_OUT = 0.02  # of each book, from its end
END = "<|endoftext|>"


def read_books(folder: Path) -> tuple[str, str]:
    """Returns the training text and the held-out text, without titles and source notes."""
    train: list[str] = []
    held_out: list[str] = []
    for book in sorted(folder.glob("*.txt")):
        lines = book.read_text().replace("_", "").splitlines()
        prose = [p for p in lines if p and not p.isupper() and not p.startswith(("[", "("))]
        cut = round(len(prose) * (1 - HELD_OUT))
        train += prose[:cut]
        held_out += prose[cut:]
    return "\n".join(train), "\n".join(held_out)


def train_tokenizer(text: str) -> Tokenizer:
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=VOCABULARY,
        special_tokens=[END],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(text.splitlines(), trainer)
    return tokenizer


def new_model() -> LlamaForCausalLM:
    config = LlamaConfig(
        vocab_size=VOCABULARY,
        hidden_size=128,
        intermediate_size=512,
        num_hidden_layers=4,
        num_attention_heads=4,
        num_key_value_heads=2,
        max_position_embeddings=CONTEXT,
        rms_norm_eps=1e-5,
        tie_word_embeddings=True,
        bos_token_id=0,
        eos_token_id=0,
    )
    return LlamaForCausalLM(config)


def train(
    model: LlamaForCausalLM, tokens: torch.Tensor, held_out: torch.Tensor, steps: int
) -> None:
    groups = [
        {"params": [p for p in model.parameters() if p.dim() > 1], "weight_decay": 0.1},
        {"params": [p for p in model.parameters() if p.dim() == 1], "weight_decay": 0.0},
    ]
    optimizer = torch.optim.AdamW(groups, lr=PEAK_RATE, betas=(0.9, 0.95), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer,
        lambda step: min((step + 1) / WARM_UP, 0.51 + 0.49 * math.cos(math.pi * step / steps)),
    )
    windows = tokens.unfold(0, CONTEXT, 1)
    check = held_out.unfold(0, CONTEXT, CONTEXT).contiguous()
    for step in range(1, steps + 1):
        batch = windows[torch.randint(len(windows), (BATCH,), device=tokens.device)]
        with torch.autocast(tokens.device.type, torch.bfloat16):
            loss = model(batch, labels=batch, use_cache=False).loss
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        if step % 500 == 0 or step == steps:
            with torch.no_grad():
                perplexity = model(check, labels=check).loss.exp()
            print(f"step {step}: loss {loss.item():.3f}, held-out perplexity {perplexity:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("books", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--steps", type=int, default=1600, help="more would overfit")
    args = parser.parse_args()
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.manual_seed(1)

    texts = read_books(args.books)
    tokenizer = train_tokenizer(texts[0])
    tokens, held_out = (
        torch.tensor(
            [i for line in tokenizer.encode_batch(text.splitlines(True)) for i in line.ids],
            device=device,
        )
        for text in texts
    )
    model = new_model().to(device)
    print(f"{model.num_parameters():,} parameters, {len(tokens):,} tokens")
    train(model, tokens, held_out, args.steps)

    model.half().save_pretrained(args.out)
    (args.out / "generation_config.json").unlink(missing_ok=True)
    tokenizer.save(str(args.out / "tokenizer.json"), pretty=False)


if __name__ == "__main__":
    main()
