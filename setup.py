"""Builds the kernels. The metadata is in pyproject.toml.

CYOPS_OPENMP=auto|require|off  whether to build with threads (default: if the compiler can)
CYOPS_CHECKS=1                 keep Cython's bounds checks, for sanitizer runs
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError, LinkError

KERNELS = Path("cyops/_kernels")
LEAVES = sorted(KERNELS.glob("leaves/*.pyx"))
CHECKS = os.environ.get("CYOPS_CHECKS") == "1"
N_JOBS = os.cpu_count() or 1

COMMON_FLAGS = ["-fno-strict-aliasing", "-fno-math-errno", "-ffp-contract=off"]
LEAF_FLAGS = [
    "-O3",
    # Lets the compiler vectorise conditional float code. It changes no value.
    "-fno-trapping-math",
    # The leaves specialise a loop by calling it with a constant, which works only if it inlines.
    "-DCYTHON_INLINE=inline __attribute__((always_inline))",
]
AVX2_FLAGS = ["-mavx2", "-mbmi", "-mbmi2", "-mpopcnt"]
AVX512_FLAGS = [*AVX2_FLAGS, "-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl"]
# For each tier: what the compiler's target must be, and the flags. system.h asks the CPU for
# the same features.
TIERS = {
    "baseline": ("1", []),
    "avx2": ("defined(__x86_64__)", [*AVX2_FLAGS, "-DCYOPS_TIER_AVX2"]),
    "avx512": ("defined(__x86_64__)", [*AVX512_FLAGS, "-DCYOPS_TIER_AVX512"]),
    "neon": ("defined(__AARCH64EL__)", ["-DCYOPS_TIER_NEON"]),
}
OPENMP_MODULES = ("schedule", "teams")
OPENMP_PROBE = "#include <omp.h>\nint main(void) { return omp_get_max_threads() < 1; }\n"
# (compile, link) flags: GCC and LLVM, then Apple's clang with a separate libomp.
OPENMP_FLAGS = [(["-fopenmp"], ["-fopenmp"]), (["-Xpreprocessor", "-fopenmp"], ["-lomp"])]


class BuildKernels(build_ext):
    """Asks the compiler itself what it targets and supports, so that cross builds work."""

    def finalize_options(self) -> None:
        super().finalize_options()
        self.parallel = self.parallel or N_JOBS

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

    def targets(self, condition: str) -> bool:
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "target.c")
            source.write_text(f"#if {condition}\nis_the_target\n#endif\n")
            command = [*self.compiler.compiler_so, "-E", str(source)]
            return b"is_the_target" in subprocess.check_output(command)

    def openmp_flags(self) -> tuple[list[str], list[str]]:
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

    def build_extensions(self) -> None:
        if self.compiler.compiler_type == "msvc":
            sys.exit("cyops needs GCC or Clang")
        compile_openmp, link_openmp = self.openmp_flags()
        for module in self.extensions:
            if module.name.rpartition(".")[2] in OPENMP_MODULES:
                module.extra_compile_args += compile_openmp
                module.extra_link_args += link_openmp
        self.extensions[:] = translate([*self.extensions, shared_code()], "drivers")
        for tier, (condition, flags) in TIERS.items():
            if self.targets(condition):
                leaves = [extension(source, f"_{tier}", LEAF_FLAGS + flags) for source in LEAVES]
                self.extensions[:0] = translate(leaves, tier)  # the longest to compile go first
        super().build_extensions()


def extension(source: Path, suffix: str = "", flags: Sequence[str] = ()) -> Extension:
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
            ("NPY_NO_DEPRECATED_API", "NPY_2_0_API_VERSION"),
            ("CHECKED", f"{CHECKS:d}"),
        ],
        extra_compile_args=[*COMMON_FLAGS, *([] if CHECKS else ["-O2", "-g0"]), *flags],
    )


def shared_code() -> Extension:
    """Cython's support for memoryviews, which each module would otherwise carry a copy of."""
    return extension(KERNELS / "cython_support.c")


def translate(extensions: list[Extension], folder: str) -> list[Extension]:
    translated = cythonize(
        extensions,
        build_dir=f"build/{'checked' if CHECKS else 'cython'}/{folder}",
        nthreads=N_JOBS,
        quiet=True,
        shared_utility_qualified_name=shared_code().name,
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKS,
            "initializedcheck": False,
            "wraparound": False,
            "cdivision": True,
            "auto_pickle": False,
            "binding": False,
        },
    )
    for module in translated:
        module._needs_stub = False  # setuptools sets this only on the modules that it was given
    return translated


def main() -> None:
    drivers = sorted(set(KERNELS.glob("*/*.pyx")) - set(LEAVES))
    setup(cmdclass={"build_ext": BuildKernels}, ext_modules=list(map(extension, drivers)))


if __name__ == "__main__":
    main()
