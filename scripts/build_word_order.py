"""Count how often one class of English word follows another, for ``_recover/grammar.py``.

Run as ``python -m scripts.build_word_order`` with SPARSELIFT_DATA set. The sentence sets made from
Rotten Tomatoes (SST, MR, Subjectivity) are left out, because word order is measured on SST.
"""

import re
import tarfile
from pathlib import Path

import numpy as np

from benchmarks.common import data, lines, split
from sparselift._codes.bundled import resolve_codes
from sparselift._recover import grammar
from sparselift._text import tokens

OUTPUT = Path(__file__).parent.parent / "src/sparselift/_data/word_order.npz"
COMMON_WORDS = 400
MARKS = [*".,?!:;()\"'-$%", "n't", "'s", "'d", "'m", "'re", "'ve", "'ll", "ca", "wo"]
SMOOTHING = 3.0


def corpora() -> list[list[str]]:
    with tarfile.open(data("polarity_v2/review_polarity.tar.gz")) as archive:
        files = [archive.extractfile(entry) for entry in archive if "txt_sentoken/" in entry.name]
        reviews = [line.decode("latin1") for file in files if file for line in file]
    news = [line.split("\t")[3] for line in lines("pairs/msr_paraphrase_train.txt")[1:]]
    abstracts = re.findall(r"\.W\n(.*?)\n\.I", data("cranfield/cran.all.1400").read_text(), re.S)
    technical = [f"{part} ." for text in abstracts for part in re.split(r" \.\s*", text) if part]
    short = [[row[0] for row in split(name, "train")] for name in ("clinc150", "trec", "cr")]
    return [reviews, news, technical, *short]


def main() -> None:
    words = [word for word in resolve_codes("en-1").words if word.isalpha()][:COMMON_WORDS]
    endings = [f"<{ending}>" for ending in grammar.ENDINGS]
    names = [*dict.fromkeys(words + MARKS), *endings, grammar.NUMBER, grammar.OTHER]
    classes = {name: i for i, name in enumerate([*names, grammar.BOUNDARY])}
    counts = np.zeros((len(classes), len(classes)))
    for texts in corpora():
        for text in tokens.split(texts):
            # Texts are embedded with their punctuation and without.
            for kept in (text, [word for word in text if word.isalnum()]):
                ids = [len(names), *(grammar.class_of(word, classes) for word in kept), len(names)]
                np.add.at(counts, (ids[:-1], ids[1:]), 0.5 if kept else 0)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    odds = np.log((counts + 1 / SMOOTHING) / (expected + 1 / SMOOTHING))
    scores = np.round(odds * grammar.STEPS_A_NAT).clip(-127, 127).astype(np.int8)
    np.savez_compressed(OUTPUT, classes=np.array(list(classes)), scores=scores)


if __name__ == "__main__":
    main()
