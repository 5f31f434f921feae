"""A SQLAlchemy model whose key is a column default that draws from skgen."""

from typing import Any

from sqlalchemy import BigInteger, Column, Text, create_engine, text
from sqlalchemy.orm import declarative_base

# The connection follows PGHOST, PGDATABASE and the like.
engine = create_engine("postgresql+psycopg2://", future=True)

Base: Any = declarative_base()


class Order(Base):
    __tablename__ = "orders"

    id = Column(
        BigInteger,
        primary_key=True,
        autoincrement=False,
        server_default=text("skgen_next('orders', 0)"),
    )
    item = Column(Text, nullable=False)
