"""An ordinary model, which knows nothing of skgen."""

from django.db import models


class Order(models.Model):
    item = models.TextField()
