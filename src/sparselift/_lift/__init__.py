"""Making codes: by lifting word vectors, by training on a corpus, and for another language."""
