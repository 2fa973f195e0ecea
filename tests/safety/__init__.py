"""Tests that cyops cannot crash, hang or corrupt the process that calls it."""
