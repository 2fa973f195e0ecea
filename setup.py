"""Builds the kernels. The metadata is in pyproject.toml.

CYOPS_OPENMP=auto|require|off  whether to build with threads (default: if the compiler can)
CYOPS_CHECKS=1                 keep Cython's bounds checks, for sanitizer runs
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError, LinkError

KERNELS = Path("cyops/_kernels")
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
        for extension in list(self.extensions):
            name = extension.name.rpartition(".")[2]
            if name in OPENMP_MODULES:
                extension.extra_compile_args += compile_openmp
                extension.extra_link_args += link_openmp
            elif name.startswith("tier_"):
                condition, flags = TIERS[name.removeprefix("tier_")]
                extension.extra_compile_args += LEAF_FLAGS + flags
                if not self.targets(condition):
                    self.extensions.remove(extension)
        super().build_extensions()


def extension(source: Path) -> Extension:
    headers = KERNELS.glob("simd/*.h" if source.stem.startswith("tier_") else "*.h")
    return Extension(
        f"cyops._kernels.{source.stem}",
        [str(source)],
        depends=sorted(map(str, headers)),
        include_dirs=[str(KERNELS), numpy.get_include()],
        libraries=["m"],
        define_macros=[("NPY_NO_DEPRECATED_API", "NPY_2_0_API_VERSION")],
        extra_compile_args=[*COMMON_FLAGS, *([] if CHECKS else ["-O2", "-g0"])],
    )


if __name__ == "__main__":
    setup(
        cmdclass={"build_ext": BuildKernels},
        ext_modules=cythonize(
            [extension(source) for source in sorted(KERNELS.glob("*.pyx"), reverse=True)],
            build_dir="build/checked" if CHECKS else "build/cython",
            nthreads=N_JOBS,
            compiler_directives={
                "language_level": 3,
                "boundscheck": CHECKS,
                "initializedcheck": CHECKS,
                "wraparound": False,
                "cdivision": True,
                "auto_pickle": False,
                "binding": False,
            },
        ),
    )
