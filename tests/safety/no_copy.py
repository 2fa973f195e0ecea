from tests.containers.no_copy import ascending_values, assert_read_in_place

__all__ = ["ascending_values", "assert_read_in_place"]
