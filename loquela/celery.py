"""The Celery app. It has one task, which tells a worker to look at the job table."""

from celery import Celery

from jobs import queue, runner

app = Celery("loquela")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()
app.task(name=queue.TASK)(runner.work)
