from importlib import import_module

from django.apps import AppConfig
from django.db.models.signals import post_migrate


class AccountsConfig(AppConfig):
    name = "accounts"

    def ready(self) -> None:
        from accounts import append_only

        import_module("accounts.sign_in.events")
        post_migrate.connect(append_only.install, sender=self)
