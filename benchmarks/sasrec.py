# /// script
# requires-python = ">=3.11,<3.13"
# dependencies = ["rectools[torch]==0.19.0", "setuptools<80"]
# ///
"""RecTools' SASRec, in an environment of its own, since it needs an older NumPy.

It reads events from one CSV file and writes lists to another.
"""

import sys

import pandas as pd
from pytorch_lightning import Trainer, seed_everything
from rectools.dataset import Dataset
from rectools.models import SASRecModel

source, target, k, seconds = sys.argv[1], sys.argv[2], int(sys.argv[3]), float(sys.argv[4])
events = pd.read_csv(source, dtype={"user": str, "item": str})
events = pd.DataFrame(
    {
        "user_id": events["user"],
        "item_id": events["item"],
        "weight": 1.0,
        "datetime": pd.to_datetime(events["timestamp"], format="ISO8601").dt.tz_localize(None),
    }
)


def trainer() -> Trainer:
    quiet = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False}
    return Trainer(
        max_epochs=300, max_time={"seconds": seconds}, enable_model_summary=False, **quiet
    )


seed_everything(0, verbose=False)
data = Dataset.construct(events)
model = SASRecModel(
    n_factors=64, n_heads=2, session_max_len=50, lr=0.005, batch_size=64, get_trainer_func=trainer
)
lists = model.fit(data).recommend(
    events["user_id"].unique(), data, k, filter_viewed=True, on_unsupported_targets="ignore"
)
lists.rename(columns={"user_id": "user", "item_id": "item"}).to_csv(target, index=False)
