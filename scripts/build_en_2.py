"""Build the bundled codes ``en-2``, for English words and phrases.

    python scripts/build_en_2.py CORPUS_FOLDER OUTPUT.codes --cache teacher.npz

The folder has one ``.txt.xz`` file of sentences for each source that NOTICE credits. The teacher is
the int8 form of all-MiniLM-L6-v2, which needs onnxruntime and tokenizers (the extra ``bench``). On
two cores it takes a quarter of an hour, and the rest five minutes.

A released name means the same codes for ever, so write a new build to a new name. Its concepts
will be others, and need their own names: ``--names FILE`` writes that file, to be filled in.
"""

import argparse
import lzma
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

import sparselift as sl

MODEL = "Xenova/all-MiniLM-L6-v2"
TOKENS_AT_ONCE = 384


class Teacher:
    """The mean of MiniLM's token vectors, kept in half precision between runs."""

    def __init__(self, cache: Path) -> None:
        self.cache, self.known = cache, {}
        if cache.exists():
            with np.load(cache) as saved:
                texts = saved["texts"].tobytes().decode().split("\n")
                self.known = dict(zip(texts, saved["vectors"], strict=True))
        self.model = onnxruntime.InferenceSession(
            hf_hub_download(MODEL, "onnx/model_quantized.onnx")
        )
        self.tokeniser = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
        self.tokeniser.no_padding()
        self.tokeniser.enable_truncation(128)

    def __call__(self, texts: list[str]) -> np.ndarray:
        new = [text for text in texts if text not in self.known]
        ids = [encoding.ids for encoding in self.tokeniser.encode_batch(new)]
        lengths = np.array([len(each) for each in ids])
        for length in np.unique(lengths):  # Texts of one length need no padding.
            rows = np.flatnonzero(lengths == length)
            for batch in np.array_split(rows, -(-len(rows) * length // TOKENS_AT_ONCE)):
                x = np.array([ids[row] for row in batch])
                inputs = {"input_ids": x, "attention_mask": x * 0 + 1, "token_type_ids": x * 0}
                for row, mean in zip(batch, self.model.run(None, inputs)[0].mean(1), strict=True):
                    self.known[new[row]] = (mean / np.linalg.norm(mean)).astype(np.float16)
        return np.array([self.known[text] for text in texts])

    def save(self) -> None:
        texts = np.frombuffer("\n".join(self.known).encode(), np.uint8)
        np.savez(self.cache, texts=texts, vectors=np.array(list(self.known.values())))


def read_corpus(folder: Path) -> list[str]:
    files = sorted(folder.glob("*.txt.xz"))
    return [
        line for file in files for line in lzma.decompress(file.read_bytes()).decode().split("\n")
    ]


def write_names(codes: sl.Codes, path: Path) -> None:
    browser = sl.ConceptBrowser(codes)
    views = [browser.concept(concept, n=6) for concept in range(len(codes.names))]
    lines = [f"{view.id}\t{view.name}\t{' '.join(view.words)}".strip() + "\n" for view in views]
    path.write_text("".join(lines), "utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Build the bundled codes en-2.")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--cache", type=Path, required=True, help="keeps the teacher's vectors")
    parser.add_argument("--names", type=Path, help="write a names file to fill in")
    arguments = parser.parse_args()
    teacher = Teacher(arguments.cache)
    texts = read_corpus(arguments.corpus)
    codes = sl.lift_corpus(texts, teacher, codes="en-1", n_concepts=1000, progress=True)
    codes.save(arguments.output)
    teacher.save()
    if arguments.names:
        write_names(codes, arguments.names)
    print(codes, f"{arguments.output.stat().st_size / 1e6:.1f} MB")
