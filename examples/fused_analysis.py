"""Check the quality of a photograph of a retina. The only line that cyops adds is a decorator.

The photograph (Mikael Häggström, CC0) comes with scikit-image, so nothing is downloaded.
"""

import numpy as np
from skimage.data import retina

import cyops


@cyops.fuse
def assess(photo: np.ndarray) -> dict[str, float]:
    red, green, blue = photo[..., 0], photo[..., 1], photo[..., 2]
    light = 0.299 * red + 0.587 * green + 0.114 * blue
    eye = light > 20  # The camera's aperture leaves the corners black.
    dark, typical, bright = np.percentile(light[eye], [1, 50, 99])

    # A vessel is darker than the tissue to either side of it, most of all in green.
    g = green.astype(np.float64)
    around = (g[:-16, 8:-8] + g[16:, 8:-8] + g[8:-8, :-16] + g[8:-8, 16:]) / 4
    depth = (around - g[8:-8, 8:-8]) / (around + 1)
    inside = eye[:-16, 8:-8] & eye[16:, 8:-8] & eye[8:-8, :-16] & eye[8:-8, 16:]
    vessel = inside & (depth > 0.05)

    slope = np.sqrt((g[1:, 1:] - g[1:, :-1]) ** 2 + (g[1:, 1:] - g[:-1, 1:]) ** 2)
    return {
        "brightness": typical,
        "contrast": (bright - dark) / (bright + dark),
        "sharpness": slope[eye[1:, 1:]].mean(),
        "share overexposed": np.count_nonzero(eye & (red == 255)) / np.count_nonzero(eye),
        "share of vessels": np.count_nonzero(vessel) / np.count_nonzero(inside),
        "depth of vessels": depth[vessel].mean(),
    }


def main() -> None:
    photo = retina()
    print(f"A retina in {photo.shape[0]:,} x {photo.shape[1]:,} pixels")
    for name, value in assess(photo).items():
        print(f"  {name:18}{value:8.3f}")

    comparison = cyops.compare(assess, photo)
    assert comparison.agrees, comparison
    print(f"\nThe results agree, at {comparison.speedup:.1f}x the speed of NumPy.\n")
    print(cyops.explain(assess, photo))


if __name__ == "__main__":
    main()
