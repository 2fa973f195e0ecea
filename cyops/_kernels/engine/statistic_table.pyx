"""Holds the reductions' leaves, and names what they can tell of a lane."""

from enum import IntEnum

Answer = IntEnum(
    "Answer", "COUNT SUM MEAN VARIANCE DEVIATION MIN MAX ARGMIN ARGMAX", module=__name__
)
