from collections.abc import Hashable

from ..types import Array

def identity_of(array: Array) -> Hashable: ...
