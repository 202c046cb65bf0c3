from django.db import connection
from django.db.models import Model


def recount(*models: type[Model]) -> None:
    """Call after a bulk load. A database that has not counted the new rows plans as if there were few, and the consent
    and access subqueries then take minutes."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("PRAGMA analysis_limit = 2000")  # it samples, as PostgreSQL does
        for model in models:
            cursor.execute(f"ANALYZE {connection.ops.quote_name(model._meta.db_table)}")
