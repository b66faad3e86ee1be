"""Hands tables, with their rows, to the apps that now hold their models."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [('intake', '0001_initial')]
    operations = [
        migrations.SeparateDatabaseAndState(
            database_operations=[migrations.AlterModelTable('KeptRatings', 'visits_keptratings')],
            state_operations=[migrations.DeleteModel('KeptRatings')],
        ),
    ]
