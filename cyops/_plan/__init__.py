"""From roots to passes: what may share one, what pays, and running them."""
