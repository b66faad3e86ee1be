import uuid
from typing import Any, ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.urls import reverse


class UserManager(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(email=(username or "").strip().lower())


class User(AbstractBaseUser):
    email = models.EmailField(unique=True)  # held in lower case
    name = models.CharField(max_length=100)
    is_active = models.BooleanField(default=True)
    is_admin = models.BooleanField(default=False)  # looks after the lab; opens no study by itself

    objects: ClassVar[UserManager] = UserManager()
    USERNAME_FIELD = EMAIL_FIELD = "email"

    def __str__(self) -> str:
        return self.name


class Study(models.Model):
    slug = models.SlugField(max_length=60, unique=True)
    name = models.CharField(max_length=120)
    description = models.TextField(blank=True, max_length=2000)
    time_zone = models.CharField(max_length=64, default="UTC")
    simulated = models.BooleanField(default=False)
    last_run_number = models.PositiveIntegerField(default=0)  # a report may cite a removed run
    last_analysis_number = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("results:home", args=[self.slug])

    def lock(self) -> "Study":
        """Until this transaction ends. Whoever checks a rule and then writes takes it first.

        Returns the study as it is now stored.
        """
        return Study.objects.select_for_update(no_key=True).get(pk=self.pk)

    def take_number(self, counter: str, numbered: models.Manager[Any]) -> int:
        """The next for a run or an analysis. A removed one's number is not given again."""
        stored = self.lock()
        imported = numbered.aggregate(last=models.Max("number", default=0))["last"]
        number: int = max(getattr(stored, counter), imported) + 1
        Study.objects.filter(pk=self.pk).update(**{counter: number})
        return number

    def file_name(self, content: str) -> str:
        """For a download, which must go on saying so if its data are simulated."""
        return f"{self.slug}-simulated-{content}" if self.simulated else f"{self.slug}-{content}"


class StudyRows(models.QuerySet[Any]):
    """The manager of every model that names its one path to a study in `STUDY_PATH`."""

    def of(self, study: Study) -> "StudyRows":
        return self.filter(**{self.model.STUDY_PATH: study})


class Revision(models.Model):
    """A random token, replaced by each write to the study's data.

    On PostgreSQL a writer that finds the row locked adds another, so that none waits or deadlocks.
    The study's revision is all of its tokens.
    """

    study = models.ForeignKey(Study, models.CASCADE, related_name="+", db_constraint=False)
    token = models.UUIDField(default=uuid.uuid4)

    def __str__(self) -> str:
        return self.token.hex


class Role(models.IntegerChoices):
    VIEWER = 1, "Viewer"
    EDITOR = 2, "Editor"
    OWNER = 3, "Owner"


class Membership(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.PositiveSmallIntegerField(choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "user"], name="one_membership")]

    def __str__(self) -> str:
        return f"{self.user} ({self.get_role_display().lower()})"


class Invitation(models.Model):
    """A one-time link. Without a study, it makes the lab's first account."""

    study = models.ForeignKey(Study, models.CASCADE, null=True, related_name="invitations")
    role = models.PositiveSmallIntegerField(choices=Role, default=Role.VIEWER)
    label = models.CharField(max_length=100, blank=True)
    token_digest = models.CharField(max_length=64, unique=True)
    created_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.label or "Invitation"


class AuditEntry(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="audit_entries")
    actor = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    action = models.CharField(max_length=100)
    detail = models.TextField(blank=True)
    # Whose data the detail speaks of, so that a withdrawal can blank it.
    participant_key = models.BigIntegerField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.action


class SentForm(models.Model):
    """A form that a browser has sent, and the answer to give if it comes again."""

    key = models.CharField(max_length=64, unique=True)
    browser = models.CharField(max_length=64, db_index=True)
    done = models.BooleanField(default=False)
    redirected = models.BooleanField(default=False)
    answer = models.TextField(blank=True)  # encrypted, under a key that only the request gives
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.key
