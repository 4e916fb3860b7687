"""The first tables."""

from alembic import op
from sqlalchemy import BigInteger, Column, Double, Index, Integer, Text

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "reco_events",
        Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
        Column("event_id", Text, unique=True),
        Column("user_id", Text, nullable=False),
        Column("item_id", Text, nullable=False),
        Column("event", Text),
        Column("rating", Double),
        Column("quantity", Double),
        Column("revenue", Double),
        Column("time", BigInteger, nullable=False),
        Column("received", BigInteger, nullable=False),
        Column("request_id", Text),
        Index("reco_events_by_user", "user_id", "received"),
        Index("reco_events_by_arrival", "received"),
    )
    op.create_table(
        "reco_lists",
        Column("request_id", Text, primary_key=True),
        Column("time", BigInteger, nullable=False),
        Column("user_id", Text),
        Column("model", Text, nullable=False),
        Column("version", Text, nullable=False),
        Column("placement", Text, nullable=False),
        Column("experiment", Text),
        Column("first_position", Integer, nullable=False),
        Column("length", Integer, nullable=False),
        Column("fallbacks", Integer, nullable=False),
        Column("items", Text, nullable=False),
        Column("sources", Text, nullable=False),
        Column("propensities", Text, nullable=False),
        Column("teams", Text),
        Column("request", Text, nullable=False),
        Index("reco_lists_by_time", "time"),
    )
    op.create_table(
        "reco_item_changes",
        Column("item_id", Text, primary_key=True),
        Column("attribute", Text, primary_key=True),
        Column("value", Text, nullable=False),
        Column("was", Text, nullable=False),
        Column("time", BigInteger, nullable=False),
        Column("revision", BigInteger, nullable=False, index=True),
    )
    op.create_table(
        "reco_erasures",
        Column("user_digest", Text, primary_key=True),
        Column("revision", BigInteger, nullable=False, index=True),
    )
    op.create_table(
        "reco_experiments",
        Column("id", Text, primary_key=True),
        Column("model", Text, nullable=False),
        Column("running", Text, unique=True),
        Column("started", BigInteger, nullable=False),
        Column("stopped", BigInteger),
        Column("plan", Text, nullable=False),
        Column("outcome", Text),
    )
    counter = op.create_table(
        "reco_revision",
        Column("number", BigInteger, nullable=False),
    )
    op.bulk_insert(counter, [{"number": 0}])
