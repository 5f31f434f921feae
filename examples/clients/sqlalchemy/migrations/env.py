"""Alembic's entry point: migrate the models' database in one transaction."""

from alembic import context

from models import Base, engine

with engine.begin() as connection:
    context.configure(connection=connection, target_metadata=Base.metadata)
    context.run_migrations()
