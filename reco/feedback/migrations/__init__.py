"""Alembic's scripts. The store runs them as it opens."""
