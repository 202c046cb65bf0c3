from django.db import connection
from django.db.models import Model


def recount(*models: type[Model]) -> None:
    """Call after a bulk load. Until PostgreSQL counts the new rows by itself, it plans as if there were none, and the
    consent and access subqueries then take minutes."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE " + ", ".join(connection.ops.quote_name(model._meta.db_table) for model in models))
