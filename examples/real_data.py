"""cyops on real data, with each answer checked against NumPy and timed beside it.

The data ships inside two PyPI packages, so nothing is downloaded:

- the Hubble eXtreme Deep Field (NASA, public domain), from scikit-image;
- the UCI optical handwritten digits (E. Alpaydin and C. Kaynak), from scikit-learn.
"""

import statistics
import timeit
from collections.abc import Callable
from typing import TypeVar

import numpy as np
from skimage.data import hubble_deep_field
from sklearn.datasets import load_digits

import cyops

T = TypeVar("T")


def microseconds(call: Callable[[], object]) -> float:
    return 1e6 * statistics.median(timeit.repeat(call, number=3, repeat=9)) / 3


class Scoreboard:
    """Makes each call both ways, and keeps the times for a table at the end."""

    def __init__(self) -> None:
        self.lines = [f"{'Task':34}{'cyops op':24}{'NumPy':>10}{'cyops':>10}{'Speed-up':>10}"]

    def race(self, task: str, op: str, ours: Callable[[], T], numpy: Callable[[], object]) -> T:
        answer = ours()
        np.testing.assert_allclose(np.asarray(answer), np.asarray(numpy()), rtol=1e-6, err_msg=task)
        theirs, mine = microseconds(numpy), microseconds(ours)
        self.lines.append(f"{task:34}{op:24}{theirs:7.0f} µs{mine:7.0f} µs{theirs / mine:9.1f}x")
        return answer


def survey_the_sky(board: Scoreboard) -> None:
    image = hubble_deep_field()
    sky = image.mean(axis=-1, dtype=np.float32)
    print(f"Hubble eXtreme Deep Field (NASA), {sky.shape[0]} x {sky.shape[1]} pixels")

    # Comparing a lazy array makes no mask: argwhere evaluates the condition as it scans.
    bright = board.race(
        "Locate bright pixels",
        "argwhere, lazy",
        lambda: cyops.argwhere(cyops.lazy(sky) > 200),
        lambda: np.argwhere(sky > 200),
    )
    print(f"  {len(bright):,} pixels are bright, the first at {tuple(bright[0].tolist())}.")

    saturated = image == 255
    clipped = board.race(
        "Locate clipped colour values",
        "argwhere",
        lambda: cyops.argwhere(saturated),
        lambda: np.argwhere(saturated),
    )
    red, green, blue = np.bincount(clipped[:, -1])
    print(f"  Clipped values: {red:,} red, {green:,} green and {blue:,} blue.")

    sources = board.race(
        "Black out the background",
        "where, lazy",
        lambda: cyops.where(cyops.lazy(sky) > 30, sky, 0),
        lambda: np.where(sky > 30, sky, 0),
    )
    print(f"  Stars and galaxies give {sources.sum() / sky.sum():.0%} of the light.")

    # np.searchsorted and np.interp trust their input to be in order, and are silently wrong if not.
    light_so_far = np.cumsum(sources, dtype=np.float64)
    searchable = board.race(
        "Is cumulative light searchable?",
        "is_non_decreasing",
        lambda: cyops.is_non_decreasing(light_so_far),
        lambda: (light_so_far[1:] >= light_so_far[:-1]).all(),
    )
    invertible = board.race(
        "Is it invertible?",
        "is_strictly_increasing",
        lambda: cyops.is_strictly_increasing(light_so_far),
        lambda: (light_so_far[1:] > light_so_far[:-1]).all(),
    )
    half_row = np.searchsorted(light_so_far, light_so_far[-1] / 2) // sky.shape[1]
    print(f"  Their cumulative light is searchable: {searchable}; invertible: {invertible}.")
    print(f"  Half of it lies above row {half_row}.")

    # The trace of a pixel's structure tensor is the strength of the edge there, over all colours.
    gradients = np.stack(np.gradient(image.astype(np.float32), axis=(0, 1)), axis=-1)
    tensors = gradients.mT @ gradients
    edges = board.race(
        "Edge strength of each pixel",
        "trace",
        lambda: cyops.trace(tensors),
        lambda: np.linalg.trace(tensors),
    )
    contrast = edges[sources > 0].mean() / edges[sources == 0].mean()
    print(f"  Edges are {contrast:.0f} times as strong on the sources as in the background.")


def classify_digits(board: Scoreboard) -> None:
    pixels, labels = load_digits(return_X_y=True)
    print(f"\nHandwritten digits (E. Alpaydin and C. Kaynak, UCI), {len(labels):,} images")

    # Join each image to its nearest neighbours, then let a few known labels spread along the links.
    norms = (pixels**2).sum(axis=1)
    distances = norms[:, None] + norms - 2 * pixels @ pixels.T
    near = distances <= np.partition(distances, 10)[:, [10]]
    linked = near | near.T
    links = board.race(
        "List the links between images",
        "argwhere",
        lambda: cyops.argwhere(linked),
        lambda: np.argwhere(linked),
    )
    alike = labels[links[:, 0]] == labels[links[:, 1]]
    print(f"  Of {len(links):,} links between similar images, {alike.mean():.0%} join like digits.")

    degrees = linked.sum(axis=1, dtype=np.float64)
    degree_matrix = board.race(
        "Build the graph's degree matrix",
        "diag",
        lambda: cyops.diag(degrees),
        lambda: np.diag(degrees),
    )
    laplacian = degree_matrix - linked
    known = 100
    votes = np.eye(10)[labels[:known]]
    scores = np.linalg.solve(laplacian[known:, known:], -laplacian[known:, :known] @ votes)
    accuracy = (scores.argmax(axis=1) == labels[known:]).mean()
    print(f"  Spreading {known} labels over that graph gets {accuracy:.0%} of the others right.")


def main() -> None:
    board = Scoreboard()
    survey_the_sky(board)
    classify_digits(board)
    print("", *board.lines, sep="\n")
    print("\nEvery result matches NumPy's.")


if __name__ == "__main__":
    main()
