"""Builds the kernels. The metadata is in pyproject.toml.

CYOPS_OPENMP=auto|require|off  whether to build with threads (default: if the compiler can)
CYOPS_OPTIMIZE=0               leave optimisation to CFLAGS, for a quicker build
CYOPS_CHECKS=1                 likewise, and check every index
"""

import multiprocessing
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path
from typing import ClassVar

import Cython
import numpy
from Cython.Build import cythonize
from Cython.Compiler import Options
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError, LinkError

KERNELS = Path("cyops/_kernels")
LEAVES = sorted(KERNELS.glob("leaves/*.pyx"))
CHECKS = os.environ.get("CYOPS_CHECKS") == "1"
OPTIMIZE = os.environ.get("CYOPS_OPTIMIZE") != "0" and not CHECKS
N_JOBS = os.cpu_count() or 1

# Views are passed by value. With room for eight axes, copying them outweighs a leaf's work on a
# strip. This leaves room for two.
Options.buffer_max_dims = 3
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": CHECKS,
    "show_performance_hints": not CHECKS,  # or each checked index gets one
    "initializedcheck": False,
    "wraparound": False,
    "cdivision": True,
    "auto_pickle": False,
    "binding": False,
    "freethreading_compatible": True,
}
COMMON_FLAGS = [
    *(["-O2", "-g0"] if OPTIMIZE else []),
    "-fno-strict-aliasing",
    "-fno-math-errno",
    "-ffp-contract=off",
    # Only when it inlines does a constant argument specialise a loop, and a view cost nothing.
    *(["-DCYTHON_INLINE=inline __attribute__((always_inline))"] if OPTIMIZE else []),
]
LEAF_FLAGS = [
    *(["-O3"] if OPTIMIZE else []),
    # Lets the compiler vectorise conditional float code. It changes no value.
    "-fno-trapping-math",
]
AVX2_FLAGS = ["-mavx2", "-mfma", "-mbmi", "-mbmi2", "-mpopcnt"]
AVX512_FLAGS = [*AVX2_FLAGS, "-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl"]
# For each tier: the macro that marks a target for it, and the flags. system.h asks the CPU for
# the same features.
TIERS = {
    "baseline": ("__GNUC__", []),
    "avx2": ("__x86_64__", [*AVX2_FLAGS, "-DCYOPS_TIER_AVX2"]),
    "avx512": ("__x86_64__", [*AVX512_FLAGS, "-DCYOPS_TIER_AVX512"]),
    "neon": ("__AARCH64EL__", ["-DCYOPS_TIER_NEON"]),
}
OPENMP_MODULES = ("schedule", "teams")
OPENMP_PROBE = "#include <omp.h>\nint main(void) { return omp_get_max_threads() < 1; }\n"
# (compile, link) flags: GCC and LLVM, then Apple's clang with a separate libomp.
OPENMP_FLAGS = [(["-fopenmp"], ["-fopenmp"]), (["-Xpreprocessor", "-fopenmp"], ["-lomp"])]
# Else GCC clears each view with a string instruction, which takes as long to start as a small leaf.
GCC_X86_FLAGS = (["-mstringop-strategy=libcall"], [])
# GCC spills vectors to a stack that Windows does not align for them, hence the assembler's option.
# Linking statically leaves the modules in need of no DLL of MinGW's.
MINGW_FLAGS = (["-DMS_WIN64", "-Wa,-muse-unaligned-vector-move"], ["-static", "-pthread", "-s"])
NO_MINGW = (
    "cyops needs MinGW-w64's GCC to build on Windows, and there is no gcc on PATH. Install it with "
    "`conda install -c conda-forge gcc`, or with `pacman -S mingw-w64-ucrt-x86_64-gcc` in MSYS2 "
    r"and add C:\msys64\ucrt64\bin to PATH."
)

Flags = tuple[list[str], list[str]]


class BuildKernels(build_ext):
    """Asks the compiler itself what it targets and supports, so that cross builds work."""

    command_name = "build_ext"  # under which a wheel's build looks up the options again
    user_options: ClassVar = [
        *build_ext.user_options,
        ("tiers=", None, "SIMD tiers to build besides the baseline [default: all]"),
    ]

    def initialize_options(self) -> None:
        super().initialize_options()
        self.tiers = ",".join(TIERS)

    def finalize_options(self) -> None:
        super().finalize_options()
        self.parallel = self.parallel or N_JOBS

    def run(self) -> None:
        if sys.platform == "win32":
            if "CC" not in os.environ and not shutil.which("gcc"):
                sys.exit(NO_MINGW)
            self.compiler = "mingw32"
        super().run()

    def build_extensions(self) -> None:
        targets = self.targets()
        drivers = [*self.extensions, shared_code()]
        openmp = self.openmp_flags()
        for module in drivers:
            if module.name.rpartition(".")[2] in OPENMP_MODULES:
                add_flags(module, openmp)
        self.extensions[:] = self.translate(drivers, "drivers")
        for tier in sorted({"baseline", *self.tiers.split(",")} & set(TIERS)):
            flags = tier_flags(tier, targets)
            if flags is not None:
                leaves = self.translate([extension(source, f"_{tier}") for source in LEAVES], tier)
                # Only now, as Cython would add one tier's flags to those of the next.
                for module in leaves:
                    module.extra_compile_args = COMMON_FLAGS + LEAF_FLAGS + flags
                self.extensions[:0] = leaves  # the longest to compile first
        macros = set().union(*targets.values())
        for module in self.extensions:
            if "__x86_64__" in macros and "__clang__" not in macros:
                add_flags(module, GCC_X86_FLAGS)
            if "_WIN64" in macros:
                add_flags(module, MINGW_FLAGS)
        super().build_extensions()

    def targets(self) -> dict[str, set[str]]:
        """The predefined macros under each of macOS's -arch flags, or under "" if there is none."""
        command = self.compiler.compiler_so
        named = [i + 1 for i, word in enumerate(command) if word == "-arch"]
        # Clang refuses to preprocess for two architectures at once.
        rest = [word for i, word in enumerate(command) if word != "-arch" and i not in named]
        targets = {}
        for arch in {command[i] for i in named} or {""}:
            probe = [*rest, *(["-arch", arch] if arch else []), "-dM", "-E", "-x", "c", "-"]
            defines = subprocess.check_output(probe, input="", text=True)
            targets[arch] = set(re.findall(r"#define (\w+)", defines))
        return targets

    def openmp_flags(self) -> Flags:
        mode = os.environ.get("CYOPS_OPENMP", "auto")
        if mode not in ("auto", "require", "off"):
            sys.exit(f"CYOPS_OPENMP must be auto, require or off, not {mode!r}")
        if mode == "off":
            return [], []
        for flags in OPENMP_FLAGS:
            if self.can_build(OPENMP_PROBE, *flags):
                return flags
        if mode == "require":
            sys.exit("CYOPS_OPENMP=require, but the compiler cannot build an OpenMP program")
        self.warn("the compiler has no OpenMP, so cyops will run on one thread")
        return [], []

    def can_build(self, source: str, compile_flags: list[str], link_flags: list[str]) -> bool:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "probe.c")
            path.write_text(source)
            try:
                objects = self.compiler.compile([str(path)], folder, extra_postargs=compile_flags)
                self.compiler.link_executable(objects, "probe", folder, extra_postargs=link_flags)
            except (CompileError, LinkError):
                return False
        return True

    def translate(self, extensions: list[Extension], folder: str) -> list[Extension]:
        # Cython notices changed sources, but not changed tools or settings.
        versions = Cython.__version__, numpy.__version__
        settings = zlib.crc32(repr((versions, Options.buffer_max_dims, DIRECTIVES)).encode())
        translated = cythonize(
            extensions,
            build_dir=f"build/cython-{settings:08x}/{folder}",
            nthreads=translation_jobs(),
            quiet=True,
            shared_utility_qualified_name=shared_code().name,
            compiler_directives=DIRECTIVES,
        )
        for module in translated:
            module._needs_stub = False  # setuptools sets this only on the modules that it was given
        return translated


def translation_jobs() -> int:
    """Only forked workers inherit Options. Others would lay out memoryviews differently."""
    if sys.platform == "linux":
        multiprocessing.set_start_method("fork", force=True)
    return N_JOBS if multiprocessing.get_start_method() == "fork" else 0


def tier_flags(tier: str, targets: dict[str, set[str]]) -> list[str] | None:
    """The flags that build a tier, or None if no target can run it."""
    macro, flags = TIERS[tier]
    able = [arch for arch, macros in targets.items() if macro in macros]
    if not able:
        return None
    if len(able) == len(targets):
        return flags
    # In a universal module, the other architecture gets baseline code, which it never loads.
    return [word for arch in able for flag in flags for word in (f"-Xarch_{arch}", flag)]


def add_flags(module: Extension, flags: Flags) -> None:
    module.extra_compile_args = module.extra_compile_args + flags[0]
    module.extra_link_args = module.extra_link_args + flags[1]


def extension(source: Path, suffix: str = "") -> Extension:
    headers = KERNELS.glob("simd/*.h" if source in LEAVES else "engine/*.h")
    return Extension(
        ".".join(source.with_suffix("").parts) + suffix,
        [source.as_posix()],
        depends=sorted(map(str, headers)),
        include_dirs=[str(KERNELS), str(KERNELS / "engine"), numpy.get_include()],
        libraries=["m"],
        define_macros=[
            ("NPY_NO_DEPRECATED_API", "NPY_2_0_API_VERSION"),
            ("CYOPS_CHECKS", str(int(CHECKS))),
        ],
        extra_compile_args=[*COMMON_FLAGS],
    )


def shared_code() -> Extension:
    """Cython's support for memoryviews, which each module would otherwise carry a copy of."""
    return extension(KERNELS / "cython_support.c")


def main() -> None:
    drivers = sorted(set(KERNELS.parent.rglob("*.pyx")) - set(LEAVES))
    setup(cmdclass={"build_ext": BuildKernels}, ext_modules=list(map(extension, drivers)))


if __name__ == "__main__":
    main()
