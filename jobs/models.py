from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone


class Job(models.Model):
    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        WAITING = "waiting"  # for its children
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    ACTIVE = (State.QUEUED, State.RUNNING, State.WAITING)

    kind = models.CharField(max_length=40)
    params = models.JSONField(default=dict)  # record ids and settings, never personal values
    study_id = models.BigIntegerField(null=True, db_index=True)
    parent = models.ForeignKey("self", null=True, on_delete=models.CASCADE, related_name="children")
    queue = models.PositiveSmallIntegerField()
    lock = models.CharField(max_length=80, blank=True)  # jobs with the same lock run one after another
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    attempt = models.PositiveIntegerField(default=0)  # counts every claim
    crashes = models.PositiveSmallIntegerField(default=0)
    rounds = models.PositiveSmallIntegerField(default=0)  # of children
    process = models.CharField(max_length=300, blank=True)
    heartbeat = models.DateTimeField(null=True)
    stage = models.CharField(max_length=200, blank=True)
    done = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)
    created = models.DateTimeField(default=timezone.now)
    queued = models.DateTimeField(default=timezone.now)
    started = models.DateTimeField(null=True)
    finished = models.DateTimeField(null=True)  # a job that failed is finished once it has been undone

    class Meta:
        indexes = [models.Index(fields=["state", "queue", "queued"]), models.Index(fields=["finished"])]
        constraints = [
            models.UniqueConstraint(
                fields=["lock"], condition=Q(started__isnull=False, finished=None) & ~Q(lock=""), name="one_job_a_lock"
            )
        ]

    @property
    def active(self) -> bool:
        return self.state in self.ACTIVE

    @property
    def title(self) -> str:
        return settings.JOB_KINDS[self.kind].title


class WorkerPresence(models.Model):
    process = models.CharField(max_length=300, unique=True)
    heartbeat = models.DateTimeField()
