"""How long `auto` takes to reach the NDCG of irspack's best model under irspack's own tuner."""

import argparse
from time import perf_counter

import tuned_peers
from harness import data_folder, describe
from quality import TASKS

import reco

BUDGETS = (2, 4, 8, 16, 32, 64)


def compare(train: reco.Dataset, test: reco.Dataset, metric: str, k: int) -> None:
    users, peers = test.users.ids[test.events.lengths > 0], {}
    for name in tuned_peers.IRSPACK:
        if name != "DenseSLIM" or len(train.items) < 12_000:
            start, lists = perf_counter(), tuned_peers.irspack_lists(name, train, k, 300)
            peers[name] = perf_counter() - start, reco.evaluate(lists, test, k, train)[metric].value
            print(f"  irspack {name:<12} {peers[name][1]:.4f} {peers[name][0]:6.1f} s", flush=True)
    alone, goal = max(peers.values(), key=lambda peer: peer[1])
    together = sum(seconds for seconds, _ in peers.values())
    reco.fit("auto", train, trials=12)  # Imports and compiles, as the peer's first trials did.
    for budget in BUDGETS:
        start, lists = perf_counter(), reco.fit("auto", train, budget=budget).recommend(users, k)
        seconds, found = perf_counter() - start, reco.evaluate(lists, test, k, train)[metric].value
        print(f"  auto, budget {budget:<7} {found:.4f} {seconds:6.1f} s", flush=True)
        if found >= goal:
            print(
                f"  {alone / seconds:.1f}x the best model's tuning, {together / seconds:.1f}x all"
            )
            return


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=["films", "shop", "lastfm"])
    describe("numba", "irspack")
    for task in parser.parse_args().tasks:
        print(task)
        compare(*TASKS[task](data_folder()))
