"""An ordinary model, which knows nothing of skgen."""

from sqlalchemy import BigInteger, Text, create_engine
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

# The connection follows PGHOST, PGDATABASE and the like.
engine = create_engine("postgresql+psycopg2://")


class Base(DeclarativeBase):
    pass


class Order(Base):
    __tablename__ = "orders"

    id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    item: Mapped[str] = mapped_column(Text)
