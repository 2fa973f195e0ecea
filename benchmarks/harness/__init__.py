"""How it is timed: checks, turns, memory and the floor."""
