"""Every model's time to fit, to list for all users and to answer one request, at two sizes."""

import argparse
import tracemalloc
import warnings
from dataclasses import replace
from time import perf_counter

import numpy as np
import pandas as pd
from harness import describe, long_tailed_events

import reco
from reco.core.model import model_kinds


def rich_data(events: int) -> reco.Dataset:
    """With everything that any model needs, in proportion to the number of events."""
    rng, users, items = np.random.default_rng(0), events // 40, events // 100
    log = long_tailed_events(users, items, events)
    log = log.assign(
        rating=rng.choice([2, 3, 4, 4, 5], len(log)),
        timestamp=1_600_000_000 + rng.integers(10**8, size=len(log)),
        device=rng.choice(["phone", "desk", "tv"], len(log)),
    )
    words = rng.zipf(1.2, (items, 30)) % 50_000
    catalogue = {
        "item": range(items),
        "overview": [" ".join(f"w{word}" for word in row) for row in words],
        "genre": [f"g{n}" for n in rng.integers(20, size=items)],
        "price": rng.lognormal(3, 1, items),
        "vector": list(rng.standard_normal((items, 64), np.float32)),
    }
    people = {"user": range(users), "age": rng.integers(15, 80, users)}
    links = pd.DataFrame(rng.integers(users, size=(5 * users, 2)), columns=["user", "friend"])
    return reco.load(log, pd.DataFrame(catalogue), users=pd.DataFrame(people), friends=links)


def measure(kind: str, data: reco.Dataset) -> str:
    tracemalloc.start()
    start = perf_counter()
    model = reco.fit(kind, replace(data))  # A copy has none of the cached matrices.
    fitted = perf_counter()
    model.recommend(data.users.ids)
    listed, peak = perf_counter(), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    requests = []
    for user in data.users.ids[:30]:
        asked = perf_counter()
        model.recommend(user)
        requests.append(perf_counter() - asked)
    times = f"{fitted - start:7.2f} {listed - fitted:7.2f} {1000 * np.median(requests):6.1f}"
    return f"{times} {peak / 2**20:6.0f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=1_000_000)
    parser.add_argument("models", nargs="*", default=sorted(set(model_kinds()) - {"auto"}))
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    describe("Every model", "numba")
    tiny, *sizes = (rich_data(options.events // part) for part in (50, 10, 1))
    print(*sizes, sep="\n")
    print(f"{'':<21}", "  fit s lists s one ms    MiB   " * 2)
    for kind in options.models:
        measure(kind, tiny)  # Imports and compiles.
        print(f"{kind:<21}", *(measure(kind, data) + "  " for data in sizes), flush=True)
