"""Lets a few turns reach the plain copies of cold code."""

from contextlib import contextmanager

from cyops._fuse.gate import set_cooling


@contextmanager
def cooling(n_questions=0, n_calls=1, n_turns=1):
    """Code goes cold after so many questions in a loop, or calls, and stays so for some turns."""
    earlier = set_cooling(n_questions, n_calls, n_turns)
    try:
        yield
    finally:
        set_cooling(*earlier)
