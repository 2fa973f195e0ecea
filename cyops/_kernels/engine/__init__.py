"""What every kernel is made of: spaces, tiles, transfers, jobs and threads."""
