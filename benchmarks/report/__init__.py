"""A run as text, as a page of the manual and as a chart."""
