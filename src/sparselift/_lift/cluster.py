"""The factor on a Dask cluster.

Each piece goes to one worker, with its rows of X, when it is first needed, and stays there. An
update sends G and M out and adds the workers' changes to them up a tree.

Dask cannot recompute a lost shard, because that would take every earlier G and M. It need not:
rows follow from the present sums, so other workers solve them again.
"""

from __future__ import annotations

import heapq
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from typing import Any, TypeVar

from distributed import Client, Future

from sparselift._codes.rows import FIRST_STEPS
from sparselift._dask import check_workers
from sparselift._errors import InputError
from sparselift._lift import shard
from sparselift._lift.centred import Centred
from sparselift._lift.factor import PIECES_AT_ONCE, Factor, Snapshot
from sparselift._lift.rules import Rule, Solve
from sparselift._threads import spans

T = TypeVar("T")

_BLOCKS_A_PASS = 6
_BRANCHES = 4
_MOST_LOSSES_IN_A_ROW = 5
_SECONDS_BETWEEN_CHECKS = 1.0
_RESTORE = Solve((*FIRST_STEPS, 1.0, 1.0))


@dataclass
class _Worker:
    threads: int
    shard: Any = None  # A future, as soon as the worker has taken its first, empty shard.


class _WorkerLost(Exception):
    """A worker has gone while the client waited for it."""


class ClusterFactor(Factor):
    """Y on the workers. The client holds the sums, and the pieces as it last fetched them."""

    def __init__(self, x: Centred, start: Snapshot, n_jobs: int, client: Client) -> None:
        super().__init__(x, start, n_jobs)
        self._client = client
        self._workers: dict[str, _Worker] = {}
        self._homes: dict[int, str] = {}
        self._parcels: dict[int, Future[Any]] = {}
        self._lost: set[int] = set()  # Pieces that the sums count, but whose rows are gone.

    def block_size(self) -> int:
        """A few large blocks, each of which all workers share equally."""
        size, workers = -(-self.n_admitted // _BLOCKS_A_PASS), max(1, len(self._workers))
        return size if size < workers else round(size / workers) * workers

    def _apply(self, block: slice, rule: Rule) -> None:
        gain = self._surviving(lambda: self._run(rule, range(block.start, block.stop)))
        self._sums = self._sums.plus(gain.sums)
        self._scatter += gain.scatter

    def fetch(self) -> Snapshot:
        def collect() -> list[Any]:
            jobs = [self._submit(at, shard.pieces_of, w.shard) for at, w in self._workers.items()]
            return [piece for job in jobs for piece in self._result(job)]

        for piece in self._surviving(collect):
            self._pieces[piece.number] = piece
        return super().fetch()

    def _run(self, rule: Rule | None, numbers: Sequence[int]) -> shard.Gain:
        """Carry out an order on every worker that has some of these pieces, or else on none."""
        shares = defaultdict(list)
        for number in numbers:
            shares[self._homes[number]].append(number)
        known = self._scatter_to(next(iter(shares)), self._sums)
        shards = {}
        for address, share in shares.items():
            worker = self._workers[address]
            order = shard.Order(rule, share, self.n_admitted, worker.threads)
            arguments = (order, worker.shard, known, *self._deliver(address, share))
            shards[address] = self._submit(address, shard.carry_out, *arguments)
        gains = [(at, self._submit(at, shard.gain_of, new)) for at, new in shards.items()]
        while len(gains) > 1:
            groups = (dict(gains[span]) for span in spans(len(gains), _BRANCHES))
            gains = [(min(g), self._submit(min(g), shard.add_up, *g.values())) for g in groups]
        total = self._result(gains[0][1])
        for address, new in shards.items():
            self._workers[address].shard = new
        return total

    def _deliver(self, address: str, numbers: list[int]) -> list[Future[Any]]:
        """The parcels that hold these pieces, after sending those that the worker lacks."""
        lacking = [self._pieces[number] for number in numbers if number not in self._parcels]
        for span in spans(len(lacking), PIECES_AT_ONCE):
            parcel = self._scatter_to(address, [(p, self.x.rows(p.words)) for p in lacking[span]])
            self._parcels |= {piece.number: parcel for piece in lacking[span]}
        return list(dict.fromkeys(self._parcels[number] for number in numbers))

    def _scatter_to(self, address: str, data: object) -> Future[Any]:
        return self._client.scatter([data], workers=[address], hash=False)[0]

    def _submit(self, address: str, task: Callable[..., Any], *arguments: Any) -> Future[Any]:
        return self._client.submit(task, *arguments, workers=[address], pure=False)

    def _result(self, future: Future[Any]) -> Any:
        # Dask would wait for ever for a worker that a task is bound to.
        while not future.done():
            try:
                return future.result(timeout=_SECONDS_BETWEEN_CHECKS)
            except TimeoutError:
                if self._missing():
                    raise _WorkerLost from None
        return future.result()

    def _missing(self) -> list[str]:
        """The workers that no longer hold their shards."""
        held = self._client.has_what()
        return [
            at
            for at, w in self._workers.items()
            if w.shard is None or w.shard.key not in held.get(at, ())
        ]

    def _surviving(self, job: Callable[[], T]) -> T:
        """Do the job, and after the loss of a worker, repair the factor and do it again."""
        for _ in range(_MOST_LOSSES_IN_A_ROW):
            try:
                self._repair()
                return job()
            except (Exception, CancelledError) as error:
                # A loss shows as one of many errors, sometimes before the scheduler knows of it.
                time.sleep(_SECONDS_BETWEEN_CHECKS)
                if self._client.status != "running":
                    raise InputError(
                        "Lost the connection to the Dask scheduler. Start it and lift again."
                    ) from error
                if not (missing := self._missing()):
                    raise
                self._forget(missing)
        raise InputError(
            f"Dask lost a worker {_MOST_LOSSES_IN_A_ROW} times in a row, perhaps for lack of "
            "memory. See the workers' logs, and give them more memory or add more of them."
        )

    def _forget(self, addresses: list[str]) -> None:
        for address in addresses:
            del self._workers[address]
        for number in [n for n, home in self._homes.items() if home in addresses]:
            del self._homes[number]
            if self._parcels.pop(number, None) is not None and number < self.n_admitted:
                self._lost.add(number)

    def _repair(self) -> None:
        """Give every piece a home with the least busy worker, and solve the rows that were lost."""
        if homeless := [number for number in range(self.n_pieces) if number not in self._homes]:
            for address, threads in sorted(check_workers(self._client).items()):
                if address not in self._workers:
                    worker = self._workers[address] = _Worker(threads)
                    worker.shard = self._scatter_to(address, shard.Shard())
            held = Counter(self._homes.values())
            loads = sorted((held[at] / worker.threads, at) for at, worker in self._workers.items())
            for number in homeless:
                load, address = loads[0]
                heapq.heapreplace(loads, (load + 1 / self._workers[address].threads, address))
                self._homes[number] = address
        if self._lost:
            self._run(_RESTORE, sorted(self._lost))
            self._sums = self._run(None, range(self.n_admitted)).sums
            self._lost.clear()
