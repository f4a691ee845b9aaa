"""Keys for strings as they are spelt, with no folding. Saved indexes hold these keys."""

import numpy as np

from sparselift._kernels.jit import kernel
from sparselift._kernels.keys import chain
from sparselift._types import Array


@kernel
def exact_keys(chars: Array, offsets: Array) -> Array:
    """A 64-bit key for each run of code points."""
    keys = np.empty(len(offsets) - 1, np.int64)
    for string in range(len(keys)):
        key = offsets[string + 1] - offsets[string]
        for at in range(offsets[string], offsets[string + 1]):
            key = chain(key, np.int64(chars[at]))
        keys[string] = key
    return keys
