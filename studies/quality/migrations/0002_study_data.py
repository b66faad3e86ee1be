from django.db import migrations


class Migration(migrations.Migration):

    dependencies = [
        ('quality', '0001_initial'),
    ]

    operations = [
        migrations.AlterModelOptions(
            name='featurerows',
            options={'base_manager_name': 'objects'},
        ),
        migrations.AlterModelOptions(
            name='preprocessing',
            options={'base_manager_name': 'objects'},
        ),
        migrations.AlterModelOptions(
            name='review',
            options={'base_manager_name': 'objects'},
        ),
    ]
