"""Takes over a table that another app made."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [('intake', '0002_hand_over')]
    operations = [migrations.SeparateDatabaseAndState(state_operations=[
        migrations.CreateModel(
            name='KeptRatings',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.TextField()),
                ('stimulus', models.CharField(blank=True, max_length=100)),
                ('offset_s', models.FloatField(default=0)),
                ('traces', models.JSONField()),
                ('samples', models.BinaryField()),
                ('emotions', models.JSONField(default=list)),
                ('notes', models.JSONField(default=list)),
                ('original', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='recordings.ratingfile')),
                ('visit', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='kept_ratings', to='catalog.visit')),
            ],
            options={
                'ordering': ['name', 'pk'],
            },
        ),
    ])]
