"""What is timed: the calls, their inputs, and the cases that each suite makes of them."""
