"""Version 1 kept a withdrawn code in the audit log alone."""

import re

import django.db.models.deletion
from django.db import migrations, models

from studies.catalog.withdrawn_codes import code_digest


def withdrawn(entries, people):
    """Rows for the new table, from those of the log and of participants. Bundles use it too."""
    in_use = {(person["study_id"], code_digest(person["code"])) for person in people}
    # An entry that has been through archives says so, and who made it.
    detail = re.compile(r"(?:From an archive\. )*(.*?)(?: \(by .*\))?", re.DOTALL)
    found = dict.fromkeys(
        (entry["study_id"], code_digest(detail.fullmatch(entry["detail"])[1]))
        for entry in entries
        if entry["action"] == "Withdrew a participant"
    )
    return [{"study_id": key[0], "digest": key[1]} for key in found if key not in in_use]


def close_codes(apps, editor):
    entries = apps.get_model("access", "AuditEntry").objects.order_by("pk").values().iterator()
    people = apps.get_model("catalog", "Participant").objects.values("study_id", "code")
    model = apps.get_model("catalog", "WithdrawnCode")
    model.objects.bulk_create(model(**row) for row in withdrawn(entries, people))


class Migration(migrations.Migration):

    dependencies = [
        ('access', '0002_revision'),
        ('catalog', '0001_initial'),
    ]

    operations = [
        migrations.AddField(
            model_name='participant',
            name='former_codes',
            field=models.JSONField(default=list),
        ),
        migrations.CreateModel(
            name='WithdrawnCode',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('digest', models.CharField(max_length=64)),
                ('study', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='withdrawn_codes', to='access.study')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('study', 'digest'), name='one_withdrawn')],
            },
        ),
        migrations.RunPython(close_codes),
    ]
