"""A revision for each study takes the place of version 1's `changes` app and its triggers."""

import uuid

import django.db.models.deletion
from django.db import migrations, models


def drop_triggers(apps, editor):
    if editor.connection.vendor == "postgresql":
        editor.execute("DROP FUNCTION IF EXISTS replace_token CASCADE")
        editor.execute("DROP TABLE IF EXISTS changes_shared CASCADE")
    else:
        with editor.connection.cursor() as cursor:
            cursor.execute(
                "SELECT name FROM sqlite_master"
                " WHERE type = 'trigger' AND instr(sql, 'changes_token')"
            )
            for (name,) in cursor.fetchall():
                editor.execute(f"DROP TRIGGER {editor.quote_name(name)}")
        editor.execute("DROP TABLE IF EXISTS changes_token")
    editor.execute("DELETE FROM django_migrations WHERE app = 'changes'")


class Migration(migrations.Migration):
    dependencies = [("access", "0001_initial")]

    operations = [
        migrations.CreateModel(
            name="Revision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("token", models.UUIDField(default=uuid.uuid4)),
                ("study", models.ForeignKey(db_constraint=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="access.study")),
            ],
        ),
        migrations.RunPython(drop_triggers),
    ]
