"""Two of the benchmark's whole jobs, at a quarter of their size: NumPy's code, its port, the times.

Run it from the top of the checkout, as `python -m examples.whole_jobs`.
"""

import inspect
import textwrap

from benchmarks.harness.measuring import measure_job
from benchmarks.harness.suites import WHOLE_JOBS
from benchmarks.jobs import points, sky
from benchmarks.jobs.job import Job
from benchmarks.report.units import duration, mebibytes, ratio

SCALE = 0.25


def show(job: Job, scale: float) -> None:
    row = measure_job(WHOLE_JOBS, job, scale)  # This raises if the two disagree.
    print(f"\n{job.name}: {row.data}")
    print(textwrap.fill(f"The data is {job.credit}, enlarged.", 100), end="\n\n")
    for version, seconds, peak in (
        (job.original, row.numpy_seconds, row.memory.numpy),
        (job.ported, row.seconds, row.memory.cyops),
    ):
        print(f"# {duration(seconds)}, {mebibytes(peak)} at the peak\n{inspect.getsource(version)}")
    print(f"The results agree, and the port runs at {ratio(row.speedup)} NumPy's speed.")


def main(scale: float = SCALE) -> None:
    for job in (points.JOB, sky.JOB):
        show(job, scale)


if __name__ == "__main__":
    main()
