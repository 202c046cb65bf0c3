from typing import Any

from django import forms
from django.contrib.auth import password_validation

from accounts.models import User


class AccountForm(forms.ModelForm):
    current_password = forms.CharField(strip=False, widget=forms.PasswordInput({"autocomplete": "current-password"}))
    new_password = forms.CharField(
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="At least 12 characters.",
    )

    class Meta:
        model = User
        fields = ["name", "email"]

    def __init__(self, *args: Any, by_link: bool, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        has_password = self.instance.has_usable_password()
        self.fields["new_password"].required = not has_password
        if by_link or not has_password:
            del self.fields["current_password"]
        # Members are added by address, so a free choice of address would let one person stand in for another.
        self.fields["email"].disabled = self.instance != User.objects.order_by("pk").first()

    def clean_email(self) -> str:
        return self.cleaned_data["email"].lower()

    def clean_current_password(self) -> None:
        if not self.instance.check_password(self.cleaned_data["current_password"]):
            raise forms.ValidationError("That is not your current password.")

    def clean_new_password(self) -> str:
        if password := self.cleaned_data["new_password"]:
            password_validation.validate_password(password, self.instance)
        return password

    def save(self, commit: bool = True) -> User:
        if self.cleaned_data["new_password"]:
            self.instance.set_password(self.cleaned_data["new_password"])
        return super().save(commit)
