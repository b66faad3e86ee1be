from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('runs', '0002_was_erased'),
    ]

    operations = [
        migrations.AlterField(
            model_name='series',
            name='kind',
            field=models.CharField(max_length=40),
        ),
    ]
