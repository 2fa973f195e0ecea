"""The parts of an expression's graph that lie on the path of every operator and call."""
