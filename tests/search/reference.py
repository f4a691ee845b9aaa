"""Every score of an index, from its definition. Texts are words with spaces between them."""

from collections import Counter

import numpy as np
import Stemmer

stem = Stemmer.Stemmer("english").stemWord


def terms(text):
    return [word for word in text.split() if word.isalnum()]


def rarity(codes, word, common=100):
    if word not in codes.words:
        return 1
    place = codes.words.index(word) + 1
    return place / (place + common * min(1, len(codes) / 5000))


def unit(rows):
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-30)


def counts(codes, texts):
    return np.array([[text.split().count(word) for word in codes.words] for text in texts])


def concepts(codes, texts):
    weights = (counts(codes, texts) > 0) * [rarity(codes, word) for word in codes.words]
    return unit(weights @ codes.matrix.toarray())


def idf(term, bags):
    holders = sum(term in bag for bag in bags)
    return np.log(1 + (len(bags) - holders + 0.5) / (holders + 0.5))


def blended(codes, texts, query, share, common):
    bags = [Counter(map(stem, terms(text))) for text in texts]
    lengths = np.array([sum(rarity(codes, word) for word in terms(text)) for text in texts])
    bm25, total, uncoded = np.zeros(len(texts)), 0, 0
    for word in terms(query):
        times = np.array([bag[stem(word)] for bag in bags])
        if times.any() or word in codes.words:
            weight = idf(stem(word), bags) * rarity(codes, word, common)
            bm25 += weight * times * 2.5 / (times + 1.5 * (0.25 + 0.75 * lengths / lengths.mean()))
            total += weight
            uncoded += weight * (word not in codes.words)
    if total and share < 1:
        share *= 1 - uncoded / total
    cosines = concepts(codes, texts) @ concepts(codes, [query])[0]
    return (1 - share) * bm25 / (total or 1) + share * cosines


def similarities(codes, texts):
    bags = [Counter(map(stem, terms(text))) for text in texts]
    weights = {term: idf(term, bags) for term in set().union(*bags)}
    stems = unit(np.array([[bag[term] * weights[term] for term in weights] for bag in bags]))
    lifted = concepts(codes, texts)
    both = np.outer(lifted.any(axis=1), lifted.any(axis=1))
    return np.where(both, (stems @ stems.T + lifted @ lifted.T) / 2, stems @ stems.T)
