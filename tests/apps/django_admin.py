"""Django's admin on an empty database, with one user and some groups. Takes the address to listen on, and a language."""

import sys

import django
from django.conf import settings
from django.core.management import call_command

APPS = ["admin", "auth", "contenttypes", "sessions", "messages", "staticfiles"]
MIDDLEWARE = [
    "sessions.middleware.SessionMiddleware",
    "auth.middleware.AuthenticationMiddleware",
    "messages.middleware.MessageMiddleware",
]
PROCESSORS = [
    "template.context_processors.request",
    "contrib.auth.context_processors.auth",
    "contrib.messages.context_processors.messages",
]
TEMPLATES = {"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}
settings.configure(
    DEBUG=True,
    LANGUAGE_CODE=sys.argv[2] if len(sys.argv) > 2 else "en-us",
    SECRET_KEY="for tests",
    ROOT_URLCONF=__name__,
    STATIC_URL="/static/",
    INSTALLED_APPS=[f"django.contrib.{name}" for name in APPS],
    MIDDLEWARE=[f"django.contrib.{name}" for name in MIDDLEWARE],
    TEMPLATES=[{**TEMPLATES, "OPTIONS": {"context_processors": [f"django.{name}" for name in PROCESSORS]}}],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "admin.db"}},
)
django.setup()


def set_up():
    from django.contrib import admin
    from django.contrib.auth.admin import UserAdmin
    from django.contrib.auth.models import Group, User
    from django.urls import path

    UserAdmin.autocomplete_fields = ["groups"]
    call_command("migrate", verbosity=0)
    User.objects.create_superuser("ada", password="correct horse")
    Group.objects.bulk_create(Group(name=name) for name in ("Editors", "Readers", "Reviewers"))
    return [path("admin/", admin.site.urls)]


urlpatterns = []
urlpatterns += set_up()
call_command("runserver", sys.argv[1], use_reloader=False)
