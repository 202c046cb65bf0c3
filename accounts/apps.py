from typing import Any

from django.apps import AppConfig
from django.contrib.auth.signals import user_logged_in, user_login_failed


class AccountsConfig(AppConfig):
    name = "accounts"

    def ready(self) -> None:
        from accounts import audit

        def signed_in(user: Any, **_: Any) -> None:
            audit.record(user, "sign-in")

        def refused(**_: Any) -> None:
            audit.record(None, "sign-in.refused")

        user_logged_in.connect(signed_in, weak=False)
        user_login_failed.connect(refused, weak=False)
