"""Django's admin with sixty groups. Usage: FOLDER PASSWORD. It prints its port.

Every session is deleted at the 20th and the 45th page of a group, and each login is printed.
"""

import itertools
import sys
from pathlib import Path

import django
from django.conf import settings

folder, password = sys.argv[1:]
pages = itertools.count(1)


def expire(get_response):
    def middleware(request):
        if request.path.endswith("/change/") and next(pages) in (20, 45):
            Session.objects.all().delete()
        if request.method == "POST":
            print("login", flush=True)
        return get_response(request)

    return middleware


settings.configure(
    SECRET_KEY="only for this test",
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    STATIC_URL="/static/",
    PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": Path(folder, "site.db")}},
    INSTALLED_APPS=[f"django.contrib.{name}" for name in ("admin", "auth", "contenttypes", "sessions", "messages")],
    MIDDLEWARE=[
        f"{__name__}.expire",
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
    ],
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "APP_DIRS": True,
            "OPTIONS": {
                "context_processors": [
                    "django.template.context_processors.request",
                    "django.contrib.auth.context_processors.auth",
                    "django.contrib.messages.context_processors.messages",
                ]
            },
        }
    ],
    LOGGING={"version": 1, "loggers": {"django.server": {"level": "CRITICAL"}}},
)
django.setup()

from django.contrib import admin  # noqa: E402
from django.contrib.auth.models import Group, User  # noqa: E402
from django.contrib.sessions.models import Session  # noqa: E402
from django.core.management import call_command  # noqa: E402
from django.core.servers.basehttp import get_internal_wsgi_application, run  # noqa: E402
from django.urls import path  # noqa: E402

admin.site.get_model_admin(Group).list_per_page = 25
urlpatterns = [path("admin/", admin.site.urls)]
call_command("migrate", verbosity=0)
User.objects.create_superuser("editor", password=password)
Group.objects.bulk_create(Group(name=f"group {number:02}") for number in range(60))
run("127.0.0.1", 0, get_internal_wsgi_application(), threading=True, on_bind=lambda port: print(port, flush=True))
