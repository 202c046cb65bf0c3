from importlib import import_module

from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "loquela"

    def ready(self) -> None:
        import_module("loquela.celery")
