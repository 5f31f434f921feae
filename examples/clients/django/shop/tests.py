"""The model, against a copy of the database that copy-schema made."""

from django.test import TestCase

from shop.models import Order


def first_key(tenant: int) -> int:
    return 2 + tenant * 10**10


class OrderTest(TestCase):
    def test_create_returns_a_key_of_the_tenant(self) -> None:
        order = Order.objects.create(tenant=1, item="tea")

        self.assertEqual(order.id, first_key(1))

    def test_bulk_create_returns_each_key(self) -> None:
        orders = Order.objects.bulk_create(
            Order(tenant=tenant, item="rye") for tenant in (2, 3, 2)
        )

        self.assertEqual(
            [order.id for order in orders],
            [first_key(2), first_key(3), first_key(2) + 1],
        )

    def test_the_key_of_a_fixture_is_not_drawn_again(self) -> None:
        fixture = Order.objects.create(id=first_key(4) + 9, tenant=4, item="figs")

        order = Order.objects.create(tenant=4, item="oats")

        self.assertEqual(order.id, fixture.id + 1)
