"""Each tier is compiled for its own instructions, and for no others."""

from importlib import import_module

VECTOR_BYTES = {"baseline": 16, "neon": 16, "avx2": 32, "avx512": 64}


def test_a_tier_has_its_own_vector_width(tier):
    leaves = import_module(f"cyops._kernels.leaves.masks_{tier}")
    assert leaves.vector_bytes == VECTOR_BYTES[tier]
