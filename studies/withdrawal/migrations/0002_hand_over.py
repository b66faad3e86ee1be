"""Hands tables, with their rows, to the apps that now hold their models."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [('custody', '0001_initial')]
    operations = [
        migrations.SeparateDatabaseAndState(
            database_operations=[migrations.AlterModelTable('HeldModel', 'archives_heldmodel')],
            state_operations=[migrations.DeleteModel('HeldModel')],
        ),
        migrations.SeparateDatabaseAndState(
            database_operations=[migrations.AlterModelTable('Notice', 'notices_notice')],
            state_operations=[migrations.DeleteModel('Notice')],
        ),
    ]
