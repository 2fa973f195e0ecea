"""The fuzzer's cases, with each input right against a guard page."""

from tests import fuzz
from tests.support.fences import ENDS, fenced


class FencedDraws(fuzz.Draws):
    def arranged(self, x):
        return fenced(super().arranged(x), self.pick(ENDS))


class FencedCase(fuzz.Case):
    draws = FencedDraws


def run(seed, numbers):
    for number in numbers:
        try:
            FencedCase(seed, number).run()
        except Exception as error:
            error.add_note(f"replay it with FencedCase({seed}, {number}).run()")
            raise
