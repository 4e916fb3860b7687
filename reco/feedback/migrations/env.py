from alembic import context

context.configure(
    context.config.attributes["connection"],
    version_table="reco_schema",  # MLflow and Prefect may share the database.
    transactional_ddl=True,
)
with context.begin_transaction():
    context.run_migrations()
