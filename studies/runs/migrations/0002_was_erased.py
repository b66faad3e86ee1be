"""Version 1 knew an erased run by its job's message."""

from django.db import migrations, models

MESSAGE = "Its results and model were erased when a participant withdrew. Try again to rerun it."


def mark_erased(apps, editor):
    apps.get_model("runs", "Run").objects.filter(job__message=MESSAGE).update(was_erased=True)


class Migration(migrations.Migration):

    dependencies = [
        ('runs', '0001_initial'),
    ]

    operations = [
        migrations.AddField(
            model_name='run',
            name='was_erased',
            field=models.BooleanField(default=False),
        ),
        migrations.RunPython(mark_erased),
    ]
