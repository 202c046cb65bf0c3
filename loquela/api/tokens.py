import secrets
from datetime import timedelta

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from ninja.security import HttpBearer

from accounts import audit
from accounts.cipher import keyed_hash
from accounts.models import User
from loquela.models import ApiToken

NEW_TOKEN = "new token"  # in the session, until it has been shown


def issue(user: User, name: str, days: int) -> str:
    secret = f"loq_{secrets.token_urlsafe(32)}"
    expires = timezone.now() + timedelta(days=days)
    token = ApiToken.objects.create(user=user, name=name, token_hash=keyed_hash("api", secret), expires=expires)
    audit.record(user, "token.issue", subject=token)
    return secret


class Bearer(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        valid = {"api_tokens__token_hash": keyed_hash("api", token), "api_tokens__expires__gt": timezone.now()}
        return User.objects.filter(is_active=True, **valid).first()


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="What will use it.")
    days = forms.IntegerField(label="Days until it expires", min_value=1, max_value=365, initial=30)


def page(request: HttpRequest) -> HttpResponse:
    user = User.objects.get(pk=request.user.pk or 0)
    if (revoked := request.POST.get("revoke", ""))[:18].isdecimal():
        token = get_object_or_404(user.api_tokens, pk=revoked[:18])
        audit.record(user, "token.revoke", subject=token)
        token.delete()
        return redirect("api_tokens")
    form = TokenForm(request.POST or None)
    if form.is_valid():
        request.session[NEW_TOKEN] = issue(user, **form.cleaned_data)
        return redirect("api_tokens")
    context = {"form": form, "secret": request.session.pop(NEW_TOKEN, ""), "tokens": user.api_tokens.order_by("pk")}
    return render(request, "api/tokens.html", context)
