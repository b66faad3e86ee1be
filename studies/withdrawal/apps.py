from django.apps import AppConfig


class WithdrawalConfig(AppConfig):
    name = "studies.withdrawal"
    label = "custody"  # released databases know its tables and migrations by this name
