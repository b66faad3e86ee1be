from django.db import migrations


class Migration(migrations.Migration):

    dependencies = [
        ('recordings', '0001_initial'),
    ]

    operations = [
        migrations.AlterModelOptions(
            name='ratingfile',
            options={'base_manager_name': 'objects'},
        ),
    ]
