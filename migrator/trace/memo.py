"""Memoised queries that may depend on themselves, and their budget."""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, Concatenate, NoReturn, ParamSpec, TypeVar

# For each of a call's client, request, result and doubles, whatever the size of the project.
MAX_STEPS = 10_000
MAX_FILES = 40
SIDE_FILES = 8  # for a question that may as well stay open
FILE_BYTES = 32_000  # a longer file counts as several
MOST_PARTS = 4  # of one file, so that the longest still leaves room for others
MAX_DEPTH = 250
MAX_ROUNDS = 16
BOUNDED_SHARE = 2

P = ParamSpec("P")
T = TypeVar("T")
U = TypeVar("U")
M = TypeVar("M", bound="Memo")


class BudgetSpent(Exception):
    """A trace was too long to finish. Nothing unfinished is remembered."""


class Memo:
    """Solves a cycle of queries by repeating it until its answers stop changing."""

    def __init__(self, share: int = 1) -> None:
        self._share = share
        self._settled: dict[Hashable, Any] = {}
        self._hopeless: set[Hashable] = set()
        self._given_up: set[Hashable] = set()
        self.renew_budget()

    def renew_budget(self, more_files: int = 0) -> None:
        self._steps = 0
        self._limit = MAX_STEPS // self._share
        self._files: set[tuple[str, int]] = set()  # each part of each
        self._most_files = MAX_FILES + more_files if self._share == 1 else SIDE_FILES
        self._open: dict[Hashable, tuple[int, int, int]] = {}  # depth, steps and files at its start
        self._guesses: dict[Hashable, Any] = {}
        self._unsettled: dict[Hashable, tuple[Any, int]] = {}
        self._guessed: set[Hashable] = set()
        self._lowest = MAX_DEPTH

    def within_budget(self, question: Callable[[], T], otherwise: U) -> T | U:
        """The one place where a spent budget ends. `otherwise` must mean "unknown"."""
        try:
            return question()
        except (BudgetSpent, RecursionError):
            self.renew_budget()
            return otherwise

    def bounded(
        self, name: Hashable, question: Callable[[], T], otherwise: U, share: int = BOUNDED_SHARE
    ) -> T | U:
        """For a question that is worth only a part of the budget, and only one try."""
        if name in self._given_up:
            return otherwise
        outer = self._limit, self._files, self._most_files
        self._limit = min(self._limit, self._steps + MAX_STEPS // share)
        self._files, self._most_files = set(), SIDE_FILES
        is_own_limit = self._limit < outer[0]
        answer = self.within_budget(question, otherwise)
        self._limit, self._files, self._most_files = outer
        if answer is otherwise and is_own_limit:
            self._given_up.add(name)
        return answer

    def spend(self, steps: int = 1) -> None:
        self._steps += steps
        if self._steps > self._limit or len(self._open) >= MAX_DEPTH:
            self._give_up()

    def visit(self, path: str, size: int) -> None:
        """A file counts whether or not an earlier question has parsed it."""
        for part in range(min(size // FILE_BYTES + 1, MOST_PARTS)):
            self._files.add((path, part))
        if len(self._files) > self._most_files:
            self._give_up()

    def _give_up(self) -> NoReturn:
        """An open question that took half of a whole budget is not tried again."""
        files = MAX_FILES if self._share == 1 else SIDE_FILES
        for key, (_, steps, visited) in self._open.items():
            if self._steps - steps > MAX_STEPS // 2 or len(self._files) - visited > files // 2:
                self._hopeless.add(key)
        raise BudgetSpent

    def solve(self, key: Hashable, compute: Callable[[], T], empty: T) -> Any:
        if key in self._open:
            self._lowest = min(self._lowest, self._open[key][0])
            self._guessed.add(key)
            return self._guesses.setdefault(key, empty)
        if key in self._unsettled:
            answer, depth = self._unsettled[key]
            self._lowest = min(self._lowest, depth, len(self._open) - 1)
            return answer
        return self._compute(key, compute)

    def _compute(self, key: Hashable, compute: Callable[[], T]) -> T:
        self.spend()
        if key in self._hopeless:
            raise BudgetSpent
        depth = len(self._open)
        self._open[key] = depth, self._steps, len(self._files)
        outer, earlier = self._lowest, len(self._unsettled)
        for _ in range(MAX_ROUNDS):
            self._lowest = MAX_DEPTH
            answer = compute()
            if self._lowest == MAX_DEPTH and len(self._unsettled) == earlier:  # it is in no cycle
                self._settled[key] = answer
                break
            self._unsettled[key] = answer, self._lowest
            if self._lowest < depth or self._close(earlier):
                break
        else:
            raise BudgetSpent
        del self._open[key]
        self._lowest = min(outer, self._lowest) if self._lowest < depth else outer
        return answer

    def _close(self, earlier: int) -> bool:
        """End a round of one cycle. Settle it if every guess that was used proved right."""
        cycle = {}
        while len(self._unsettled) > earlier:
            key, (answer, _) = self._unsettled.popitem()
            cycle[key] = answer
        guessed = self._guessed & cycle.keys()
        self._guessed -= guessed
        stable = all(_same(self._guesses[key], cycle[key]) for key in guessed)
        (self._settled if stable else self._guesses).update(cycle)
        return stable


def _same(guess: Any, answer: Any) -> bool:
    return bool(set(guess) == set(answer) if isinstance(guess, tuple) else guess == answer)


def query(
    empty: Any = (),
) -> Callable[[Callable[Concatenate[M, P], T]], Callable[Concatenate[M, P], T]]:
    """Memoise a function of a tracer and hashable positional arguments."""

    def decorate(function: Callable[Concatenate[M, P], T]) -> Callable[Concatenate[M, P], T]:
        @wraps(function)
        def ask(memo: M, /, *args: P.args, **kwargs: P.kwargs) -> T:
            key = (function, *args)
            answer: T | None = memo._settled.get(key)
            if answer is None:
                answer = memo.solve(key, lambda: function(memo, *args, **kwargs), empty)
            return answer

        return ask

    return decorate
