"""Other libraries' containers, with each library's own answer as the oracle."""
