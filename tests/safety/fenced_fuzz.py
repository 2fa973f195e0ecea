"""The fuzzer's cases, with each input right against a guard page."""

from tests import fuzz
from tests.safety.fences import ENDS, fenced


class FencedCase(fuzz.Case):
    def _arranged(self, x):
        return fenced(super()._arranged(x), self._pick(ENDS))


def run(seed, numbers):
    for number in numbers:
        try:
            FencedCase(seed, number).run()
        except Exception as error:
            error.add_note(f"replay it with FencedCase({seed}, {number}).run()")
            raise
