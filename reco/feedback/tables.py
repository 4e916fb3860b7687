"""The store's tables. Times are microseconds since 1970, UTC. A change here needs a migration."""

from sqlalchemy import BigInteger, Column, Double, Index, Integer, MetaData, Table, Text

metadata = MetaData()

events = Table(
    "reco_events",
    metadata,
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

lists = Table(
    "reco_lists",
    metadata,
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
    # JSON: an array each, with an entry per position.
    Column("items", Text, nullable=False),
    Column("sources", Text, nullable=False),
    Column("propensities", Text, nullable=False),
    Column("teams", Text),
    # JSON: what else the request said.
    Column("request", Text, nullable=False),
    Index("reco_lists_by_time", "time"),
)

item_changes = Table(
    "reco_item_changes",
    metadata,
    Column("item_id", Text, primary_key=True),
    Column("attribute", Text, primary_key=True),
    # JSON: the new value, and the item table's at that time.
    Column("value", Text, nullable=False),
    Column("was", Text, nullable=False),
    Column("time", BigInteger, nullable=False),
    Column("revision", BigInteger, nullable=False, index=True),
)

erasures = Table(
    "reco_erasures",
    metadata,
    Column("user_digest", Text, primary_key=True),
    Column("revision", BigInteger, nullable=False, index=True),
)

experiments = Table(
    "reco_experiments",
    metadata,
    Column("id", Text, primary_key=True),
    Column("model", Text, nullable=False),
    # The model's name again while it runs, so that only one can.
    Column("running", Text, unique=True),
    Column("started", BigInteger, nullable=False),
    Column("stopped", BigInteger),
    Column("plan", Text, nullable=False),
    Column("outcome", Text),
)

revision = Table(
    "reco_revision",
    metadata,
    # One row, raised with every change that servers keep in memory.
    Column("number", BigInteger, nullable=False),
)
