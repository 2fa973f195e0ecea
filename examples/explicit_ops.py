"""Catalogue the galaxies in the Hubble eXtreme Deep Field with the ops of cyops.

The image (NASA, public domain) comes with scikit-image, so nothing is downloaded.
"""

import numpy as np
from scipy import ndimage
from skimage.data import hubble_deep_field

import cyops


def measure_sky(image: np.ndarray) -> tuple[float, float]:
    """The level and noise of the background, with the sources clipped away."""
    level, noise = cyops.median(image), cyops.std(image)
    for _ in range(5):
        # The formula is computed in one pass, and only its bools are stored.
        sky = abs(cyops.lazy(image) - level) < 3 * noise
        level, noise = cyops.median(image, where=sky), cyops.std(image, where=sky)
    return level, noise


def measure_sources(light: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, ...]:
    """The flux, centre and radius of each source. `by=` gives them all from the same passes."""
    pixels = cyops.argwhere(cyops.lazy(labels) >= 0)
    owner = labels[pixels[:, 0], pixels[:, 1]]
    flux = cyops.sum(light, by=labels)
    centres = cyops.mean(pixels, 0, by=owner[:, None])
    offsets = pixels - centres[owner]
    moments = cyops.mean(offsets[:, :, None] * offsets[:, None], 0, by=owner[:, None, None])
    moments += cyops.diag(np.full(2, 1 / 12))  # Each pixel has a width of its own.
    return flux, centres, np.sqrt(cyops.trace(moments))


def main() -> None:
    image = hubble_deep_field().mean(axis=-1, dtype=np.float32)
    level, noise = measure_sky(image)
    print(f"The sky is {level:.1f} +- {noise:.1f} in {image.size:,} pixels.")

    light = image - level
    labels = ndimage.label(light > 8 * noise)[0] - 1  # A negative label is left out.
    flux, centres, radii = measure_sources(light, labels)
    np.testing.assert_allclose(flux, np.bincount(labels.ravel() + 1, light.ravel())[1:], rtol=1e-5)
    print(f"{len(flux):,} sources stand out from it, and NumPy finds the same fluxes.")

    brightest = cyops.argmax(flux)
    (row, column), radius = centres[brightest], radii[brightest]
    print(f"The brightest is at ({row:.0f}, {column:.0f}), with a radius of {radius:.1f} pixels.")

    rows, columns = np.ogrid[: image.shape[0], : image.shape[1]]
    distance = np.hypot(cyops.lazy(rows) - row, columns - column)
    rings = distance.bin(np.linspace(0, 2 * radius, 9))
    print("Its median light, ring by ring:", cyops.median(light, by=rings).round())
    growth = np.cumsum(cyops.sum(light, by=rings))
    print(f"Each ring adds light: {cyops.is_strictly_increasing(growth)}.")


if __name__ == "__main__":
    main()
