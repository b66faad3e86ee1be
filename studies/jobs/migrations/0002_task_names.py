from django.db import migrations


def name_tasks(apps, schema_editor):
    """A task was known by its module's path and its function's name. Only the name stays."""
    jobs = apps.get_model("jobs", "Job").objects
    jobs.exclude(assists=None).delete()  # their task is gone, and their run can do without them
    for path in set(jobs.values_list("task", flat=True)):
        jobs.filter(task=path).update(task=path.rpartition(".")[2])


class Migration(migrations.Migration):
    dependencies = [("jobs", "0001_initial")]
    operations = [migrations.RunPython(name_tasks)]
