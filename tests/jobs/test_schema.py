import json

import pytest

from tests.processes import Installation, own_servers

DESCRIBE = """
import json
from django.db import connection
look, described = connection.introspection, {}
with connection.cursor() as cursor:
    # That table is unused, and Django's migrations give it a wider key than its model does.
    for table in set(look.table_names()) - {"auth_group_permissions"}:
        columns = {c.name: (c.type_code, c.null_ok) for c in look.get_table_description(cursor, table)}
        rules = look.get_constraints(cursor, table).values()
        kinds = ("columns", "primary_key", "unique", "foreign_key", "check")
        described[table] = columns, sorted({str([rule[kind] or None for kind in kinds]) for rule in rules})
    cursor.execute("SELECT app, name FROM django_migrations")
    print(json.dumps([described, sorted(cursor.fetchall())]))
"""


@pytest.mark.slow
@pytest.mark.both
def test_a_new_database_has_the_tables_that_the_migrations_would_give(loquela, tmp_path):
    loquela("audit", "--verify")
    with own_servers() as environment:
        migrated = Installation(tmp_path / "migrated", environment)
        migrated("migrate")
        assert json.loads(loquela.python(DESCRIBE)) == json.loads(migrated.python(DESCRIBE))
