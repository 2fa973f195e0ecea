"""The expressions that users hold: `Lazy` and `Condition`, and the protocols that they speak."""
