NONZERO: int
IS_NAN: int
IS_INF: int
IS_FINITE: int
LESS: int
LESS_EQUAL: int
EQUAL: int
NEVER: int
NOT: int
AND: int
OR: int
XOR: int

COUNT: int
FIRST: int
LAST: int
NONE: int
