from typing import Any

from django import forms
from django.contrib.auth import password_validation

from accounts import audit
from accounts.models import User
from accounts.sign_in.links import FIRST_EMAIL


class NewAccountForm(forms.ModelForm):
    new_password = forms.CharField(
        label="Password",
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="At least 12 characters.",
    )

    class Meta:
        model = User
        fields = ["name"]

    def clean_new_password(self) -> str:
        if password := self.cleaned_data["new_password"]:
            password_validation.validate_password(password, self.instance)
        return password

    def save(self, commit: bool = True) -> User:
        if self.cleaned_data["new_password"]:
            self.instance.set_password(self.cleaned_data["new_password"])
        return super().save(commit)


class AccountForm(NewAccountForm):
    current_password = forms.CharField(strip=False, widget=forms.PasswordInput({"autocomplete": "current-password"}))
    field_order = ["name", "email", "current_password"]

    class Meta:
        model = User
        fields = ["name", "email"]

    def __init__(self, *args: Any, by_link: bool, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        has_password = self.instance.has_usable_password()
        self.fields["new_password"].required = not has_password
        self.fields["new_password"].label = "New password"
        if by_link or not has_password:
            del self.fields["current_password"]
        # Members are added by address, so a free choice of address would let one person stand in for another.
        self.fields["email"].disabled = self.instance.email != FIRST_EMAIL

    def clean_email(self) -> str:
        return self.cleaned_data["email"].lower()

    def clean_current_password(self) -> None:
        if not self.instance.check_password(self.cleaned_data["current_password"]):
            audit.record(None, audit.REFUSED, subject=self.instance, step="current password")
            raise forms.ValidationError("That is not your current password.")
