from django.apps import AppConfig, apps
from django.db.models.signals import post_delete, post_migrate, pre_migrate


class StudiesConfig(AppConfig):
    name = "studies"

    def ready(self) -> None:
        from studies.models.files import OwnedFile, remove_with_its_row
        from studies.storage import revision

        pre_migrate.connect(revision.remove, sender=self)
        post_migrate.connect(revision.install, sender=self)
        for model in apps.get_models():
            if issubclass(model, OwnedFile):
                post_delete.connect(remove_with_its_row, sender=model)
