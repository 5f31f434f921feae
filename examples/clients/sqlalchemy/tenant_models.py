"""A SQLAlchemy 2 model for a table that is attached with partition_from."""

from sqlalchemy import BigInteger, FetchedValue
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, orm_insert_sentinel


class Base(DeclarativeBase):
    pass


class Ticket(Base):
    __tablename__ = "tickets"

    id: Mapped[int] = mapped_column(
        BigInteger, primary_key=True, autoincrement=False, server_default=FetchedValue()
    )
    tenant: Mapped[int]
    subject: Mapped[str]

    # Pairs the objects of a batch with their rows, where SQLAlchemy would sort by key.
    _sentinel: Mapped[int] = orm_insert_sentinel()
