import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("jobs", "0002_task_names")]
    operations = [
        migrations.DeleteModel("Unit"),
        migrations.RenameField("job", "assists", "whole"),
        migrations.AlterField(
            "job",
            "whole",
            models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name="parts", to="jobs.job"),
        ),
        migrations.CreateModel(
            name="PartAnswer",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("part", models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="jobs.job")),
                ("file", models.ForeignKey(on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="files.storedfile")),
            ],
        ),
    ]
