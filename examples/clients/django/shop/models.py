"""An ordinary model: a migration has skgen fill its id from the tenant's partition."""

from django.db import models


class Order(models.Model):
    tenant = models.IntegerField()
    item = models.TextField()
