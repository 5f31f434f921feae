"""Each object of a batch gets the key of its own row, or the batch fails."""

import unittest
from typing import Any

from sqlalchemy import BigInteger, create_engine, event, text
from sqlalchemy.exc import NotSupportedError
from sqlalchemy.orm import Mapped, Session, mapped_column

from tenant_models import Base, Ticket

OBJECTS = 1000


class UsualTicket(Base):
    __tablename__ = "usual_tickets"

    id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    tenant: Mapped[int]
    subject: Mapped[str]


class BatchTest(unittest.TestCase):
    def setUp(self) -> None:
        engine = create_engine("postgresql+psycopg2://")
        self.addCleanup(engine.dispose)
        self.session = Session(engine)
        self.addCleanup(self.session.close)
        self.statements: list[str] = []
        event.listen(engine, "before_cursor_execute", lambda *a: self.statements.append(a[2]))

        Base.metadata.create_all(self.session.connection())
        self.sql("ALTER TABLE usual_tickets ALTER id DROP DEFAULT")
        self.sql("SELECT skgen_create('tickets', partitions => 4)")

    def sql(self, statement: str) -> Any:
        return self.session.execute(text(statement))

    def assert_pairs_in_one_batch(self, model: Any) -> None:
        tickets = [model(tenant=n % 4, subject=str(n)) for n in range(OBJECTS)]
        self.statements.clear()

        self.session.add_all(tickets)
        self.session.flush()

        self.assertEqual(len(self.statements), 1)
        stored = dict(self.sql(f"SELECT id, subject FROM {model.__tablename__}").all())
        self.assertEqual({ticket.id: ticket.subject for ticket in tickets}, stored)

    def test_a_sentinel_pairs_keys_of_several_tenants(self) -> None:
        self.sql("SELECT skgen_attach('tickets', 'id', 'tickets', partition_from => 'tenant')")
        self.assert_pairs_in_one_batch(Ticket)

    def test_the_usual_model_is_refused_keys_of_several_tenants(self) -> None:
        self.sql("SELECT skgen_attach('usual_tickets', 'id', 'tickets', 'tenant')")
        with self.assertRaisesRegex(NotSupportedError, "insert_sentinel"):
            self.assert_pairs_in_one_batch(UsualTicket)

    def test_the_usual_model_suits_round_robin(self) -> None:
        self.sql("SELECT skgen_attach('usual_tickets', 'id', 'tickets')")
        self.assert_pairs_in_one_batch(UsualTicket)

    def test_the_usual_model_suits_a_default_that_takes_turns(self) -> None:
        self.sql("ALTER TABLE usual_tickets ALTER id SET DEFAULT skgen_next('tickets')")
        self.assert_pairs_in_one_batch(UsualTicket)
