"""cyops with other libraries' arrays."""
