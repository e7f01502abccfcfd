"""Writes a small tokenizer of each family, with the ids that tokenizers gives awkward texts.

Run it from the repository's root. It needs tokenizers and transformers. Each is trained on
those texts, so that its merges reach across every place where a wrong split could fall.
"""

import json
import shutil
from pathlib import Path

from tokenizers import (
    AddedToken,
    Regex,
    Tokenizer,
    models,
    normalizers,
    pre_tokenizers,
    processors,
    trainers,
)
from transformers import AutoTokenizer

OUT = Path("internal/nn/tokenizer/testdata")
END, BEGIN = "<|endoftext|>", "<|begin_of_text|>"
WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|DIGITS"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
TEXTS = [
    "",
    " ",
    "Hello, world! The king's men'll say they'RE sure I'M 'Told it'\u017fo.",
    "a  b   c    \n\n  d\t\te \r\n\r\n f  ",
    "no\u00a0break\u2003em\u3000wide\u200bzero\u0085next\u2028line\x1cfile \x1f\x0b\x0c\ufeffx",
    "1 12 123 1234 1234567 3.14159 x2y  42\n\n7 ½ ² Ⅷ ٣٤٥٦ ४२",
    "Привет, мир! Ελληνικά שלום مرحبا नमस्ते ภาษาไทย",
    "日本語のテキスト、中文。한국어 \u1112\u1161\u11ab",
    "caf\u00e9 cafe\u0301 \u212b A\u030a q\u0307\u0323 \ufb01",
    "🙂 👩\u200d👩\u200d👧 🇫🇷 ❤\ufe0f👍🏽!!\n\nok",
    f"{END}one{END} two {END}{END}\n<|endoftext <|end{BEGIN}",
    "<think>a</think> <think>>b <t\u00e9> <te\u0301>",
    "if (x != y) {\n\treturn a->b[0]; // ...\n}\n\n\n",
    "aaaaaaaaaaaaaaaaa abababababa ----------- whole wholes",
    "\x00\x01\x7f\u00ad\ufffd\U0010ffff",
]


def train(family: str, size: int) -> Tokenizer:
    """Returns a tokenizer with the stages of the family's real tokenizer.json."""
    byte_level = pre_tokenizers.ByteLevel
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = byte_level(add_prefix_space=False, use_regex=False)
    trainer = trainers.BpeTrainer(
        vocab_size=size, initial_alphabet=byte_level.alphabet(), show_progress=False
    )
    scraps = [text[i : i + 3] for text in TEXTS for i in range(len(text))]
    tokenizer.train_from_iterator(scraps, trainer)
    model = json.loads(tokenizer.to_str())["model"]
    vocabulary = model["vocab"]
    vocabulary["Ġwhole"] = len(vocabulary)  # which no merge makes
    if family == "smollm":  # the real one lacks some bytes too
        vocabulary["Ġlacking"] = vocabulary.pop("ô")
        model["merges"] = [pair for pair in model["merges"] if "ô" not in pair]
    merges = [tuple(pair) for pair in model["merges"]]
    tokenizer.model = models.BPE(vocabulary, merges, ignore_merges=family == "llama3")

    stages = [byte_level(add_prefix_space=family == "prefix")]
    if family in ("smollm", "digits"):
        stages.insert(0, pre_tokenizers.Digits(individual_digits=family == "smollm"))
    if family in ("llama3", "qwen2"):
        pattern = WORDS.replace("DIGITS", r"\p{N}{1,3}" if family == "llama3" else r"\p{N}")
        stages = [
            pre_tokenizers.Split(Regex(pattern), "isolated"),
            byte_level(add_prefix_space=False, use_regex=False),
        ]
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(stages) if stages[1:] else stages[0]
    tokenizer.add_special_tokens([END, BEGIN])
    tokenizer.add_tokens([AddedToken(t, normalized=False) for t in ("<think>", "<think>>")])
    if family == "qwen2":
        tokenizer.normalizer = normalizers.NFC()
    if family == "llama3":
        bos = [(BEGIN, tokenizer.token_to_id(BEGIN))]
        template = processors.TemplateProcessing(single=f"{BEGIN} $A", special_tokens=bos)
        tokenizer.post_processor = processors.Sequence([processors.ByteLevel(), template])
    return tokenizer


def save_without_tokenizer_json(tokenizer: Tokenizer, folder: Path, kind: str) -> list[list[int]]:
    folder.mkdir()
    tokenizer.model.save(str(folder))
    added = {t.pop("id"): t for t in json.loads(tokenizer.to_str())["added_tokens"]}
    settings = {"tokenizer_class": kind, "added_tokens_decoder": added}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    ids: list[list[int]] = AutoTokenizer.from_pretrained(folder)(TEXTS).input_ids
    return ids


def main() -> None:
    shutil.rmtree(OUT, ignore_errors=True)
    expected = {}
    for family in ("gpt2", "prefix", "digits", "smollm", "llama3", "qwen2"):
        tokenizer = train(family, 640)
        tokenizer.add_tokens([AddedToken("<te\u0301>", normalized=True)])
        (OUT / family).mkdir(parents=True)
        tokenizer.save(str(OUT / family / "tokenizer.json"), pretty=False)
        expected[family] = [tokenizer.encode(text).ids for text in TEXTS]
        if kind := {"gpt2": "GPT2Tokenizer", "qwen2": "Qwen2Tokenizer"}.get(family):
            name = f"{family}-vocab"
            expected[name] = save_without_tokenizer_json(tokenizer, OUT / name, kind)
    recorded = json.dumps({"texts": TEXTS, "ids": expected}, separators=(",", ":"))
    (OUT / "expected.json").write_text(recorded + "\n")


if __name__ == "__main__":
    main()
