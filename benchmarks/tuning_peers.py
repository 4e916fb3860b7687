"""How long `auto` takes to reach the NDCG of irspack's best model under irspack's own tuner."""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from statistics import median

import pandas as pd
import tuned_peers
from harness import Cost, Row, added_memory, data_folder, describe, print_table, seconds_of
from quality import TASKS

import reco

BUDGETS = (2, 4, 8, 16, 32, 64)


def compare(train: reco.Dataset, test: reco.Dataset, metric: str, k: int) -> Iterator[Row]:
    users = test.users.ids[test.events.lengths > 0]

    def measure(make: Callable[[], pd.DataFrame], rounds: int) -> tuple[list[float], Cost]:
        lists, seconds = [], []

        def one_round() -> None:
            seconds.append(seconds_of(lambda: lists.append(make())))

        peak = max(added_memory(one_round) for _ in range(rounds))
        qualities = [reco.evaluate(one, test, k, train)[metric].value for one in lists]
        return qualities, Cost(seconds, peak)

    def row(name: str, qualities: list[float], cost: Cost, ratio: str = "") -> Row:
        found = "; ".join(f"{quality:.4f}" for quality in qualities)
        return {"Tuned": name, f"{metric.upper()}@{k}": found, "Cost": cost, "Ratio": ratio}

    def by_auto(budget: float) -> pd.DataFrame:
        return reco.fit("auto", train, budget=budget).recommend(users, k)

    peers = []
    for name in tuned_peers.IRSPACK:
        if name != "DenseSLIM" or len(train.items) < 12_000:
            qualities, cost = measure(partial(tuned_peers.irspack_lists, name, train, k, 300), 1)
            peers.append((qualities[0], cost.median))
            yield row(f"irspack {name}", qualities, cost)
    (goal, alone), together = max(peers), sum(seconds for _, seconds in peers)
    reco.fit("auto", train, trials=12)  # Imports and compiles, as the peer's first trials did.
    for budget in BUDGETS:
        qualities, cost = measure(partial(by_auto, budget), 3)
        reached = median(qualities) >= goal
        ratio = f"**{alone / cost.median:.1f}x**; {together / cost.median:.1f}x against all"
        yield row(f"auto, budget {budget}", qualities, cost, ratio if reached else "not reached")
        if reached:
            return


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=["films", "shop", "lastfm"])
    describe("Time to the best tuned peer's quality", "numba", "irspack")
    for task in parser.parse_args().tasks:
        print_table(f"Tuning on {task}", compare(*TASKS[task](data_folder())))
