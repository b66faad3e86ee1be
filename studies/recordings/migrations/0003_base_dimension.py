"""Version 1 read what a rating rates from its name."""

from django.db import migrations, models


def fill_bases(apps, editor):
    rows = apps.get_model("recordings", "Annotation").objects
    for name in set(rows.values_list("dimension", flat=True).distinct()):
        rows.filter(dimension=name).update(base_dimension=name.removesuffix(" overall"))


class Migration(migrations.Migration):

    dependencies = [
        ('recordings', '0002_study_data'),
    ]

    operations = [
        migrations.AddField(
            model_name='annotation',
            name='base_dimension',
            field=models.CharField(default='', max_length=120),
        ),
        migrations.RunPython(fill_bases),
    ]
