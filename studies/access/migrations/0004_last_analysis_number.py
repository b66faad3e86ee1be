from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('access', '0003_sent_form'),
    ]

    operations = [
        migrations.AddField(
            model_name='study',
            name='last_analysis_number',
            field=models.PositiveIntegerField(default=0),
        ),
    ]
