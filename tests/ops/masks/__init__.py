"""Finding, counting and selecting by a mask or a condition."""
