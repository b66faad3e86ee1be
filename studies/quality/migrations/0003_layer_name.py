"""Version 1 found these layers by their labels. No page looks for the others."""

from django.db import migrations, models

NAMES = {
    ("curve", "Heart rate"): "heart_rate",
    ("curve", "Phasic part"): "phasic",
    ("marks", "Responses"): "responses",
    ("beats", "Beats"): "beats",
    ("beats", "Doubtful beats"): "doubtful_beats",
}


def name_layers(apps, editor):
    for (form, label), name in NAMES.items():
        apps.get_model("quality", "Layer").objects.filter(form=form, label=label).update(name=name)


class Migration(migrations.Migration):

    dependencies = [
        ('quality', '0002_study_data'),
    ]

    operations = [
        migrations.AddField(
            model_name='layer',
            name='name',
            field=models.CharField(blank=True, max_length=40),
        ),
        migrations.RunPython(name_layers),
    ]
