"""The reductions: their public functions, what they take in, and how they reach a kernel."""
