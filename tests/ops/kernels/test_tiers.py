"""Each tier is compiled for its own instructions, and for no others."""

import re
import shutil
import subprocess
from importlib import import_module
from pathlib import Path

import pytest

from cyops import _kernels
from cyops._kernels import leaves

MODULES = sorted(Path(_kernels.__file__).parent.rglob("*.so"))
# The prefixes that mark AVX and AVX-512 in x86-64 code, and the tiers that may have them.
ENCODINGS = {r"c[45]": ("avx2", "avx512"), r"62": ("avx512",)}


@pytest.mark.parametrize("name", leaves._MODULES)
def test_the_compiler_had_the_flags_of_the_tier(tier, name):
    assert import_module(f"{leaves.__name__}.{name}_{tier}").tier == tier


@pytest.mark.skipif(not shutil.which("objdump"), reason="needs objdump")
def test_no_module_holds_instructions_of_a_wider_tier():
    for path in MODULES:
        command = ["objdump", "--disassemble", "--section=.text", "--insn-width=16", path]
        code = subprocess.run(command, capture_output=True, text=True).stdout
        if "elf64-x86-64" not in code[:500]:
            pytest.skip("knows only the encodings of x86-64")
        for prefix, tiers in ENCODINGS.items():
            if path.name.partition(".")[0].rpartition("_")[2] not in tiers:
                assert not re.search(rf":\t{prefix} .*", code), path.name
